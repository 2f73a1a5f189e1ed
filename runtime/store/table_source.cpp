#include "store/table_source.hpp"

#include <fmt/core.h>

namespace hmr::detail {
namespace {

// Inspects file after file, and holds each to the width of the first.
class Inspector {
 public:
  TableLayout operator()(const InputFile& file) {
    const TableLayout layout =
        is_npy(file) ? TableLayout(inspect_npy(file)) : TableLayout(inspect_text_table(file));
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
  std::uint64_t width_ = 0;
  std::string first_name_;
};

// The first row that starts at `offset` or later, were the file stored by rows.
std::uint64_t row_from(const NpyLayout& layout, std::uint64_t offset) {
  return divide_up(offset - layout.start, layout.row_bytes());
}

}  // namespace

std::uint64_t data_start(const TableLayout& layout) {
  const auto* npy = std::get_if<NpyLayout>(&layout);
  return npy != nullptr ? npy->start : std::get<TextTableLayout>(layout).text.start;
}

TableSource::TableSource(Channel& channel, InputPaths& input, const Grain& grain, Schema schema)
    : FileSource(channel, input, grain, Inspector()), schema_(schema) {}

SplitData TableSource::read(std::uint64_t split, Buffer& scratch) const {
  const auto [file, layout, begin, end] = extent_of(split);
  if (const auto* npy = std::get_if<NpyLayout>(&layout)) {
    const std::uint64_t first = row_from(*npy, begin);
    return {.batch =
                read_npy_rows(file, *npy, first, row_from(*npy, end) - first, schema_, scratch)};
  }
  const auto& text = std::get<TextTableLayout>(layout);
  return {.batch = read_text_rows(file, text, begin, end, schema_, scratch).batch};
}

std::string TableSource::place(std::uint64_t split, std::uint64_t position) const {
  const auto [file, layout, begin, end] = extent_of(split);
  if (const auto* npy = std::get_if<NpyLayout>(&layout)) {
    return fmt::format("{}, row {}", file.name, row_from(*npy, begin) + position + 1);
  }
  const auto& text = std::get<TextTableLayout>(layout);
  Buffer scratch;
  const TableRows rows = read_text_rows(file, text, begin, end, schema_, scratch);
  return place_of(file, text.text, rows.offsets.at(position));
}

}  // namespace hmr::detail
