#include "formats/delimited/libsvm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fault.hpp"
#include "formats/delimited/numeric_rows.hpp"
#include "formats/example_rows.hpp"
#include "formats/number_rows.hpp"
#include "formats/read_number.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kSniffedBytes = std::size_t{64} << 10;
constexpr auto kNotFound = std::string_view::npos;

// SVMlight, whose format this is too, allows a comment at the end and a query's number.
class ExampleFields {
 public:
  explicit ExampleFields(std::string_view line) : rest_(line.substr(0, line.find('#', 1))) {
    label_ = next();
    if (rest_.starts_with("qid:")) next();
  }

  [[nodiscard]] std::string_view label() const { return label_; }
  [[nodiscard]] bool has_next() const { return !rest_.empty(); }
  std::string_view next() { return take_field(rest_, ' '); }

 private:
  std::string_view rest_;
  std::string_view label_;
};

template <class T>
class ExampleColumns {
 public:
  explicit ExampleColumns(Schema schema) : schema_(schema) {}

  // Returns what is wrong with the line, if anything.
  std::optional<std::string> add(std::string_view line) {
    ExampleFields fields(line);
    if (const auto why = append_number(fields.label(), labels_)) return "the label " + *why;
    while (fields.has_next()) {
      const std::string_view field = fields.next();
      const std::size_t colon = field.find(':');
      std::uint32_t index = 0;
      if (colon == kNotFound || read_number(field.substr(0, colon), false, index) != std::errc{}) {
        return fmt::format("{} is not index:value, with an index from 0 to {}", in_quotes(field),
                           UINT32_MAX);
      }
      if (indices_.size() != starts_.back() && index <= indices_.back()) {
        return fmt::format("feature {} follows feature {}, but indices must ascend", index,
                           indices_.back());
      }
      indices_.push_back(index);
      if (const auto why = append_number(field.substr(colon + 1), values_)) {
        return fmt::format("feature {} {}", index, *why);
      }
    }
    starts_.push_back(values_.size());
    return std::nullopt;
  }

  [[nodiscard]] Batch batch() const {
    const std::array<std::uint64_t, 3> bytes{0, indices_.size() * sizeof(std::uint32_t),
                                             values_.size() * sizeof(T)};
    Batch batch(schema_, labels_.size(), bytes, false);
    std::ranges::copy(labels_, reinterpret_cast<T*>(batch.values(kLabelColumn)));
    std::ranges::copy(indices_, reinterpret_cast<std::uint32_t*>(batch.values(kIndexColumn)));
    std::ranges::copy(values_, reinterpret_cast<T*>(batch.values(kValueColumn)));
    for (std::size_t row = 0; row < starts_.size(); ++row) {
      batch.offsets(kIndexColumn)[row] = starts_[row] * sizeof(std::uint32_t);
      batch.offsets(kValueColumn)[row] = starts_[row] * sizeof(T);
    }
    return batch;
  }

 private:
  std::optional<std::string> append_number(std::string_view text, std::vector<T>& numbers) const {
    const std::errc error = read_number(text, false, numbers.emplace_back());
    if (error == std::errc{}) return std::nullopt;
    if (text.empty()) return "has no value";
    return fmt::format("is {}, which is not {}", in_quotes(text),
                       error == std::errc::result_out_of_range
                           ? describe_number(schema_.columns[kValueColumn])
                           : "a number");
  }

  Schema schema_;
  std::vector<T> labels_;
  std::vector<std::uint32_t> indices_;
  std::vector<T> values_;
  std::vector<std::uint64_t> starts_{0};
};

template <class T>
TableRows read_as(const InputFile& file, TextLayout text, const Lines& lines, Schema schema) {
  ExampleColumns<T> columns(schema);
  TableRows rows;
  for (const TableLine& line : table_lines(lines, text.newline)) {
    if (const auto why = columns.add(line.text)) {
      throw Error(fmt::format("{}: {}", location_of(file, text, line.offset), *why));
    }
    rows.offsets.push_back(line.offset);
  }
  rows.batch = columns.batch();
  return rows;
}

}  // namespace

bool is_libsvm(const InputFile& file) {
  const TextLayout text = inspect_text(file);
  Buffer scratch;
  // A label alone is an example in either format, so the search goes on past any number of those.
  for (std::uint64_t begin = text.start; begin < file.size; begin += kSniffedBytes) {
    const Lines lines = read_lines(file, text, begin, begin + kSniffedBytes, scratch);
    bool has_more_than_labels = false;
    for (const TableLine& line : table_lines(lines, text.newline)) {
      ExampleFields fields(line.text);
      double number = 0;
      const bool has_label = read_number(fields.label(), false, number) == std::errc{};
      has_more_than_labels |= fields.has_next() || !has_label;
      if (has_label && fields.next().find(':') != kNotFound) return true;
    }
    if (has_more_than_labels) break;
  }
  return false;
}

TableRows read_libsvm_rows(const InputFile& file, const LibsvmLayout& layout, std::uint64_t begin,
                           std::uint64_t end, Schema schema, Buffer& scratch) {
  const Lines lines = read_lines(file, layout.text, begin, end, scratch);
  return schema.columns[kValueColumn].element_bytes == sizeof(float)
             ? read_as<float>(file, layout.text, lines, schema)
             : read_as<double>(file, layout.text, lines, schema);
}

}  // namespace hmr::detail
