#include "store/table_source.hpp"

#include <fmt/core.h>

#include "store/example_rows.hpp"

namespace hmr::detail {
namespace {

// Inspects file after file, and holds each to the width of the first.
class Inspector {
 public:
  explicit Inspector(Schema schema) : schema_(schema) {}

  TableLayout operator()(const InputFile& file) {
    const TableLayout layout = inspect(file);
    const std::uint64_t width = std::visit([](const auto& each) { return each.width; }, layout);
    if (width_ == 0) {
      width_ = width;
      first_name_ = file.name;
    } else if (width != 0 && width != width_) {
      throw Error(
          fmt::format("{} has {} columns, but {} has {}", file.name, width, first_name_, width_));
    }
    return layout;
  }

 private:
  [[nodiscard]] TableLayout inspect(const InputFile& file) const {
    if (is_npy(file)) return inspect_npy(file);
    if (holds_examples(schema_) && is_libsvm(file)) return LibsvmLayout{inspect_text(file)};
    return inspect_text_table(file);
  }

  Schema schema_;
  std::uint64_t width_ = 0;
  std::string first_name_;
};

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

TableSource::TableSource(Channel& channel, InputPaths& input, Schema schema)
    : FileSource(channel, input, Inspector(schema)), schema_(schema) {}

SplitData TableSource::read(std::uint64_t split, Buffer& scratch) const {
  const auto [file, layout, begin, end] = extent_of(split);
  return {.batch = read_rows(file, layout, begin, end, schema_, scratch).batch};
}

std::string TableSource::place(std::uint64_t split, std::uint64_t position) const {
  const auto [file, layout, begin, end] = extent_of(split);
  if (const auto* npy = std::get_if<NpyLayout>(&layout)) {
    return fmt::format("{}, row {}", file.name, row_from(*npy, begin) + position + 1);
  }
  Buffer scratch;
  const TableRows rows = read_rows(file, layout, begin, end, schema_, scratch);
  return place_of(file, text_of(layout), rows.offsets.at(position));
}

}  // namespace hmr::detail
