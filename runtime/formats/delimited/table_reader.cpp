#include "formats/delimited/table_reader.hpp"

#include <fmt/core.h>

#include "formats/example_rows.hpp"

namespace hmr::detail {
namespace {

TableLayout inspect_table(const InputFile& file, Schema schema, const TableOptions& options) {
  if (is_npy(file)) return inspect_npy(file);
  if (holds_examples(schema) && is_libsvm(file)) return LibsvmLayout{inspect_text(file)};
  return inspect_text_table(file, options);
}

// The first row that starts at `offset` or later, were the file stored by rows.
std::uint64_t row_from(const NpyLayout& layout, std::uint64_t offset) {
  return divide_up(offset - layout.start, layout.row_bytes());
}

TextLayout text_of(const TableLayout& layout) {
  const auto* sparse = std::get_if<LibsvmLayout>(&layout);
  return sparse != nullptr ? sparse->text : std::get<TextTableLayout>(layout).text;
}

// The rows that start from `begin` up to `end`. Those of a .npy file have no offsets.
TableRows read_rows(const InputFile& file, const TableLayout& layout, std::uint64_t begin,
                    std::uint64_t end, Schema schema, Buffer& scratch) {
  if (const auto* sparse = std::get_if<LibsvmLayout>(&layout)) {
    return read_libsvm_rows(file, *sparse, begin, end, schema, scratch);
  }
  const Schema numbers = number_row_schema(schema);
  TableRows rows;
  if (const auto* npy = std::get_if<NpyLayout>(&layout)) {
    const std::uint64_t first = row_from(*npy, begin);
    rows.batch = read_npy_rows(file, *npy, first, row_from(*npy, end) - first, numbers, scratch);
  } else {
    rows = read_text_rows(file, std::get<TextTableLayout>(layout), begin, end, numbers, scratch);
  }
  if (holds_examples(schema)) rows.batch = dense_examples(schema, rows.batch);
  return rows;
}

}  // namespace

std::uint64_t data_start(const TableLayout& layout) {
  const auto* npy = std::get_if<NpyLayout>(&layout);
  return npy != nullptr ? npy->start : text_of(layout).start;
}

TableSource::TableSource(const TaskRunner& runner, InputPaths& input, Schema schema,
                         const TableOptions& options)
    : FileSource(runner, input,
                 [&](const InputFile& file) { return inspect_table(file, schema, options); }),
      schema_(schema) {
  const auto width_of = [](const Part& part) {
    return std::visit([](const auto& each) -> std::uint64_t { return each.width; }, part.layout);
  };
  const auto first =
      std::ranges::find_if(parts(), [&](const Part& part) { return width_of(part) != 0; });
  for (const Part& part : parts()) {
    if (width_of(part) == 0 || width_of(part) == width_of(*first)) continue;
    throw Error(fmt::format("{} has {} columns, but {} has {}", part.file.name, width_of(part),
                            first->file.name, width_of(*first)));
  }
}

SplitData TableSource::read(std::uint64_t split, Buffer& scratch) const {
  const auto [file, layout, begin, end] = extent_of(split);
  return {.batch = read_rows(file, layout, begin, end, schema_, scratch).batch};
}

std::optional<VerbatimFormat> TableSource::verbatim_format() const {
  std::uint64_t row_bytes = 0;
  for (const Part& part : parts()) {
    const auto* npy = std::get_if<NpyLayout>(&part.layout);
    if (npy == nullptr || holds_examples(schema_) || !npy->has_rows_of(schema_)) return {};
    row_bytes = std::max(row_bytes, npy->row_bytes());
  }
  if (row_bytes == 0) return {};
  return VerbatimFormat{row_bytes, round_up(std::min(split_bytes(), bytes()), row_bytes)};
}

TextInput TableSource::read_verbatim(std::uint64_t split, Buffer& scratch) const {
  const auto [file, layout, begin, end] = extent_of(split);
  const auto& npy = std::get<NpyLayout>(layout);
  const std::uint64_t first = row_from(npy, begin);
  const std::uint64_t rows = row_from(npy, end) - first;
  scratch.grow(rows * npy.row_bytes());
  load_npy_rows(file, npy, first, rows, scratch.data());
  return {scratch.chars(), rows * npy.row_bytes(), '\n'};
}

std::string TableSource::locate(std::uint64_t split, std::uint64_t position) const {
  const auto [file, layout, begin, end] = extent_of(split);
  if (const auto* npy = std::get_if<NpyLayout>(&layout)) {
    return fmt::format("{}, row {}", file.name, row_from(*npy, begin) + position + 1);
  }
  Buffer scratch;
  const TableRows rows = read_rows(file, layout, begin, end, schema_, scratch);
  return location_of(file, text_of(layout), rows.offsets.at(position));
}

}  // namespace hmr::detail
