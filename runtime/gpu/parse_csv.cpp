#include "gpu/parse_csv.hpp"

#include <algorithm>
#include <vector>

#include "gpu/batch_sizes.hpp"
#include "gpu/load_verbatim.hpp"

namespace hmr::detail {
namespace {

// Returns false if some row is not plain.
Async<bool> run_parser(StreamSlot& stream_slot, ParseCsv parse,
                       std::span<const ParsedField> fields) {
  parse.fields = co_await stream_slot.upload_array(fields);
  parse.field_count = fields.size();
  parse.has_failed = stream_slot.allocate_zeros<std::uint32_t>(1);
  stream_slot.run(parse);
  const std::uint32_t has_failed = co_await stream_slot.download_value(parse.has_failed);
  co_return has_failed == 0;
}

Async<std::optional<DeviceBatch>> parse_lines(StreamSlot& stream_slot, const PlainCsv& format,
                                              const DeviceBatch& lines) {
  if (lines.rows() == 0) co_return empty_batch(stream_slot, format.schema);
  BatchSizes sizes(format.schema, lines.rows());
  std::vector<ParsedField> fields;
  for (const auto [source, column, is_optional] : format.fields) {
    ParsedField& field =
        fields.emplace_back(ParsedField{source, format.schema.columns[column], is_optional});
    if (field.type.is_variable()) field.lengths = sizes.measure(stream_slot, column);
  }
  ParseCsv parse{lines.columns[0], lines.rows(), format.dialect, nullptr, 0, true, nullptr};
  if (std::ranges::any_of(fields, &ParsedField::lengths)) {
    const bool is_plain = co_await run_parser(stream_slot, parse, fields);
    if (!is_plain) co_return std::nullopt;
  }

  const DeviceBatch batch = co_await sizes.allocate(stream_slot);
  for (std::size_t i = 0; i < format.schema.size; ++i) {
    if (format.schema.columns[i].is_variable()) continue;
    stream_slot.stream().clear(batch.columns[i].values, batch.layout.values(i).size);
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::size_t column = format.fields[i].column;
    fields[i].to = batch.columns[column];
    if (!fields[i].is_optional) continue;
    fields[i].flags = reinterpret_cast<bool*>(batch.columns[column - 1].values);
  }
  parse.only_measures = false;
  const bool is_plain = co_await run_parser(stream_slot, parse, fields);
  if (!is_plain) co_return std::nullopt;
  stream_slot.gpu().traffic.csv_rows_on_gpus += batch.rows();
  co_return batch;
}

}  // namespace

Async<std::optional<DeviceBatch>> parse_csv(StreamSlot& stream_slot, const Source& source,
                                            const PlainCsv& format, Partition splits) {
  const std::size_t held = stream_slot.held();
  const VerbatimFormat as_lines{0, format.scratch_bytes};
  const DeviceBatch lines = co_await load_verbatim(stream_slot, source, as_lines, splits);
  std::optional<DeviceBatch> batch = co_await parse_lines(stream_slot, format, lines);
  co_await stream_slot.drained();
  stream_slot.release_since(held, batch ? batch->memory.get() : nullptr);
  co_return batch;
}

}  // namespace hmr::detail
