// read_table and read_examples. The records are Span<T> rows, or Example<T> if the schema has three
// columns. Then the first number of a dense row is its label.
#include <fmt/core.h>

#include <algorithm>

#include "base/fault.hpp"
#include "data/element_type.hpp"
#include "formats/delimited/table_layout.hpp"
#include "formats/file_node.hpp"

namespace hmr::detail {
namespace {

bool holds_examples(Schema schema) { return schema.size > kValueColumn; }

TableLayout inspect_table(const InputFile& file, Schema schema, const TableOptions& options) {
  if (is_npy(file)) {
    const NpyLayout npy = inspect_npy(file);
    TableLayout layout{{npy.start}, TableLayout::kNpy, npy.width};
    layout.npy = npy;
    return layout;
  }
  const RowSample sample(file);
  if (holds_examples(schema) && is_libsvm(sample)) return {sample.layout, TableLayout::kLibsvm};
  return inspect_text_table(sample, options);
}

[[noreturn]] void refuse_number(const TableLayout& layout, const TextSpan& row, std::size_t column,
                                std::string_view field, ColumnType type) {
  const bool has_commas = layout.decimal_mark == ',';
  double value = 0;
  std::string why = "which is not a number";
  if (parse_number(field, value, layout.decimal_mark) != std::errc::invalid_argument) {
    why = "which is not " + describe_type(type);
  } else if (to_number<double>(field, has_commas ? '.' : ',')) {
    why = has_commas ? "but the table has decimal commas"
                     : "but the table began with no decimal commas";
  }
  const bool may_be_header = row.offset == layout.start && !layout.has_headings;
  throw InvalidRow(fmt::format(
      "column {} is {}{}", column + 1, field.empty() ? "empty" : in_quotes(field) + ", " + why,
      may_be_header ? "; if this line is a header, set the option `header`" : ""));
}

ParsedRows parse_text_table(const InputFile& file, const TableLayout& layout, TextSpan lines,
                            Schema schema) {
  const ColumnType type = schema.columns[schema.size - 1];
  ColumnBuffers columns(schema);
  ColumnBuffers::Column& labels = columns[kLabelColumn];
  ColumnBuffers::Column& values = columns[schema.size - 1];  // the same column, for a Span<T>
  FieldSplitter splitter;
  with_number_type(type.kind, type.element_bytes, [&]<class T>(T /*zero*/) {
    for_each_row(file, layout, lines, [&](TextSpan row) {
      const FieldSplitter::Fields& fields = splitter.split(row.text, layout.separator);
      for (std::size_t i = 0; i < fields.size(); ++i) {
        T& number = (i == 0 ? labels : values).template append<T>();
        if (parse_number(fields[i], number, layout.decimal_mark) == std::errc()) continue;
        refuse_number(layout, row, i, fields[i], type);
      }
      if (fields.size() != layout.width) {
        throw InvalidRow(fmt::format("expected {} numbers as in the first row, but found {}",
                                     layout.width, fields.size()));
      }
      columns.end_row(row.offset);
    });
  });
  return std::move(columns).finish();
}

// Takes the first number of each Span<T> row for its label.
Batch dense_examples(Schema schema, const Batch& number_rows) {
  const std::size_t rows = number_rows.rows();
  const std::uint64_t label_bytes = schema.columns[kLabelColumn].element_bytes;
  const std::uint64_t value_bytes = rows == 0 ? 0 : number_rows.offsets(0)[1] - label_bytes;
  Batch examples(schema, rows, std::array<std::uint64_t, 3>{0, 0, rows * value_bytes}, false);
  const std::byte* number = number_rows.values(0);
  for (std::size_t row = 0; row < rows; ++row, number += label_bytes + value_bytes) {
    std::copy_n(number, label_bytes, examples.values(kLabelColumn) + row * label_bytes);
    std::copy_n(number + label_bytes, value_bytes,
                examples.values(kValueColumn) + row * value_bytes);
  }
  for (std::size_t row = 0; row <= rows; ++row) {
    examples.offsets(kIndexColumn)[row] = 0;
    examples.offsets(kValueColumn)[row] = row * value_bytes;
  }
  return examples;
}

class TableSource final : public TextSource<TableLayout> {
 public:
  TableSource(const FileScan& scan, const TableOptions& options)
      : TextSource(scan, [&](const InputFile& file) {
          return inspect_table(file, scan.schema, options);
        }) {
    const Part* first = nullptr;
    for (const Part& part : parts()) {
      if (part.layout.width == 0) continue;
      if (first == nullptr) first = &part;
      if (part.layout.width == first->layout.width) continue;
      throw Error(fmt::format("{} has {} columns, but {} has {}", part.file.name, part.layout.width,
                              first->file.name, first->layout.width));
    }
  }

  [[nodiscard]] std::optional<VerbatimFormat> verbatim_format() const override {
    std::uint64_t row_bytes = 0;
    for (const auto& [file, layout] : parts()) {
      if (layout.format != TableLayout::kNpy || holds_examples(schema()) ||
          !layout.npy.has_rows_of(schema()))
        return {};
      row_bytes = std::max(row_bytes, layout.npy.row_bytes());
    }
    if (row_bytes == 0) return {};
    return VerbatimFormat{row_bytes, round_up(std::min(split_bytes(), bytes()), row_bytes)};
  }

  TextInput read_verbatim(std::uint64_t index, Buffer& scratch) const override {
    const auto [file, layout, begin, end] = split_at(index);
    const std::uint64_t first = layout.npy.row_from(begin);
    const std::uint64_t rows = layout.npy.row_from(end) - first;
    scratch.grow(rows * layout.npy.row_bytes());
    load_npy_rows(file, layout.npy, first, rows, scratch.data());
    return {scratch.chars(), rows * layout.npy.row_bytes(), '\n'};
  }

  [[nodiscard]] std::string locate(std::uint64_t index, std::uint64_t row) const override {
    const auto [file, layout, begin, end] = split_at(index);
    if (layout.format != TableLayout::kNpy) return TextSource::locate(index, row);
    return fmt::format("{}, row {}", file.name, layout.npy.row_from(begin) + row + 1);
  }

 private:
  ParsedRows parse(std::uint64_t index, Buffer& scratch) const override {
    const auto [file, layout, begin, end] = split_at(index);
    if (layout.format != TableLayout::kNpy) {
      const TextSpan lines = read_lines(file, layout, begin, end, scratch);
      return layout.format == TableLayout::kLibsvm
                 ? parse_libsvm(file, layout, lines, schema())
                 : parse_text_table(file, layout, lines, schema());
    }
    const std::uint64_t first = layout.npy.row_from(begin);
    const Schema numbers{&schema().columns[schema().size - 1], 1};
    Batch rows =
        read_npy_rows(file, layout.npy, first, layout.npy.row_from(end) - first, numbers, scratch);
    return {holds_examples(schema()) ? dense_examples(schema(), rows) : std::move(rows)};
  }
};

}  // namespace

template <>
void add_members(ArgumentDigest& digest, const TableOptions& options) {
  const auto& [header, decimal_mark] = options;
  digest.add_all(header, decimal_mark);
}

NodePtr table_node(const EnginePtr& engine, std::vector<std::string> paths, Schema row,
                   const TableOptions& options) {
  return file_node<TableSource>(engine, "read_table", {std::move(paths)}, row, options);
}

}  // namespace hmr::detail
