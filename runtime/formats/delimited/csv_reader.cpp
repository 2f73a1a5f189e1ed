#include "formats/delimited/csv_reader.hpp"

#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "formats/delimited/csv_rows.hpp"

namespace hmr::detail {

CsvSource::CsvSource(const TaskRunner& runner, InputPaths& input, Schema schema,
                     const std::vector<Field>& fields, const CsvOptions& options)
    : FileSource(runner, input,
                 [&](const InputFile& file) { return inspect_csv(file, fields, options); }),
      schema_(schema),
      fields_(fields),
      has_quotes_(options.quotes),
      bad_rows_(runner, options.bad_rows) {}

void CsvSource::prepare(const TaskRunner& runner, std::uint64_t end) {
  struct Found {
    std::uint64_t split;
    QuoteEffect effect;
  };

  const std::uint64_t first = quoting_.size();
  if (end <= first) return;
  quoting_.resize(end);
  if (!has_quotes_) return;
  std::mutex mutex;
  std::vector<Found> mine;
  runner.run("find quotes", clipped(runs(), {first, end}), [&](std::uint64_t split) {
    static thread_local Buffer scratch;
    const auto [file, layout, begin, stop] = extent_of(split);
    const QuoteEffect effect = quote_effect(
        read_lines(file, layout.text, begin, stop, scratch, kMaxRowBytes).text, layout.dialect);
    if (!effect.from_outside && effect.from_inside) return;
    const std::scoped_lock lock(mutex);
    mine.push_back({split, effect});
  });

  std::vector<QuoteEffect> effects(end - first);
  for (const std::vector<Found>& of_rank : all_gather(runner.channel(), std::move(mine))) {
    for (const auto [split, effect] : of_rank) effects[split - first] = effect;
  }
  for (std::uint64_t split = first; split < end; ++split) {
    const Extent extent = extent_of(split);
    const bool starts_inside =
        extent.begin != data_start(extent.layout) && quoting_[split - 1].ends_inside;
    quoting_[split] = {starts_inside, effects[split - first].ends_inside(starts_inside)};
  }
}

Lines CsvSource::rows_of(std::uint64_t split, Buffer& scratch) const {
  const auto [file, layout, begin, end] = extent_of(split);
  Lines lines = read_lines(file, layout.text, begin, end, scratch, kMaxRowBytes);
  const std::size_t first =
      quoting_[split].starts_inside ? end_of_open_row(lines.text, layout.dialect) : 0;
  if (first >= lines.text.size()) return {{}, begin};

  const std::size_t own = lines.text.size();
  std::size_t rest = quoting_[split].ends_inside ? std::string_view::npos : 0;
  for (std::uint64_t further = 1024; rest == std::string_view::npos; further *= 4) {
    const bool is_too_long = lines.text.size() - own >= kMaxRowBytes;
    if (is_too_long || lines.offset + lines.text.size() >= file.size) {
      const std::size_t open_row =
          first + bytes_of_whole_rows(lines.text.substr(first), layout.dialect);
      throw Error(fmt::format(
          "{}: a quote in this row is {}{}", location_of(file, layout.text, lines.offset + open_row),
          is_too_long ? fmt::format("not closed within the limit of {} MiB", kMaxRowBytes >> 20)
                      : "never closed",
          advice_on_quotes(lines.text.substr(open_row), layout.dialect)));
    }
    lines =
        read_lines(file, layout.text, begin, lines.offset + own + further, scratch, kMaxRowBytes);
    rest = end_of_open_row(lines.text.substr(own), layout.dialect);
  }
  return {lines.text.substr(first, own + rest - first), lines.offset + first};
}

Batch CsvSource::convert(const Extent& extent, FieldTexts& cells) const {
  const CsvLayout& layout = extent.layout;
  Batch batch = convert_fields(cells, schema_, fields_, layout.labels, layout.parsing, [&] {
    return date_orders_.of(extent.file,
                           [&] { return find_date_order(extent.file, layout, fields_); });
  });
  for (BadRow& row : cells.bad) {
    if (row.text.starts_with('#')) row.why += "; if it is a comment, set the option `comment`";
  }
  return batch;
}

SplitData CsvSource::read(std::uint64_t split, Buffer& scratch) const {
  const Extent extent = extent_of(split);
  const Lines rows = rows_of(split, scratch);
  FieldTexts cells = split_fields_of_rows(rows.text, extent.layout, fields_);
  Batch batch = convert(extent, cells);
  bad_rows_.note(split, extent.file, extent.layout.text, rows, std::move(cells.bad));
  return {.batch = std::move(batch)};
}

std::string CsvSource::locate(std::uint64_t split, std::uint64_t position) const {
  const Extent extent = extent_of(split);
  Buffer scratch;
  const Lines rows = rows_of(split, scratch);
  FieldTexts cells = split_fields_of_rows(rows.text, extent.layout, fields_);
  convert(extent, cells);
  return location_of(extent.file, extent.layout.text,
                  rows.offset + (cells.rows.at(position).begin() - rows.text.begin()));
}

}  // namespace hmr::detail
