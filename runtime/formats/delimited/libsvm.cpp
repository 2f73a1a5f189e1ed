// LIBSVM's text format. Each line has a label, and then `index:value` for each feature that is not
// zero. SVMlight, which shares the format, allows a query's number and a comment at the end.
#include <fmt/core.h>

#include "base/fault.hpp"
#include "formats/delimited/table_layout.hpp"
#include "formats/fields.hpp"

namespace hmr::detail {
namespace {

// The label, and then the features.
const FieldSplitter::Fields& split_example(FieldSplitter& splitter, std::string_view row) {
  FieldSplitter::Fields& fields = splitter.split(row.substr(0, row.find('#', 1)), ' ');
  if (fields.size() > 1 && fields[1].starts_with("qid:")) fields.erase(fields.begin() + 1);
  if (fields.empty()) fields.emplace_back();
  return fields;
}

// `feature` is empty for the label.
template <class T>
void append_value(ColumnBuffers::Column& column, std::string_view text,
                  std::optional<std::uint32_t> feature) {
  const std::errc error = parse_number(text, column.append<T>());
  if (error == std::errc()) return;
  const std::string what = feature ? fmt::format("feature {}", *feature) : "the label";
  if (text.empty()) throw InvalidRow(what + " has no value");
  throw InvalidRow(fmt::format("{} is {}, which is not {}", what, in_quotes(text),
                               error == std::errc::result_out_of_range
                                   ? describe_type(ColumnType{ElementKind::kFloat, sizeof(T), 1})
                                   : "a number"));
}

template <class T>
void append_example(ColumnBuffers& columns, std::span<const std::string_view> fields) {
  append_value<T>(columns[kLabelColumn], fields[0], std::nullopt);
  std::int64_t previous = -1;
  for (const std::string_view field : fields.subspan(1)) {
    const auto* colon = std::ranges::find(field, ':');
    auto& index = columns[kIndexColumn].append<std::uint32_t>();
    if (colon == field.end() || parse_number({field.begin(), colon}, index) != std::errc()) {
      throw InvalidRow(fmt::format("{} is not index:value, with an index from 0 to {}",
                                   in_quotes(field), UINT32_MAX));
    }
    if (index <= previous) {
      throw InvalidRow(
          fmt::format("feature {} follows feature {}, but indices must ascend", index, previous));
    }
    previous = index;
    append_value<T>(columns[kValueColumn], {colon + 1, field.end()}, index);
  }
}

}  // namespace

bool is_libsvm(const RowSample& sample) {
  FieldSplitter splitter;
  bool has_feature = false;
  bool has_more_than_labels = false;
  // A label alone is an example in either format, so the search goes on past any number of those.
  scan_rows(sample.file, sample.layout, [&](TextSpan row) {
    const FieldSplitter::Fields& fields = split_example(splitter, row.text);
    const bool has_label = to_number<double>(fields[0]).has_value();
    has_more_than_labels |= fields.size() > 1 || !has_label;
    has_feature = has_label && fields.size() > 1 && fields[1].find(':') != std::string_view::npos;
    return !has_feature && (!has_more_than_labels || row.offset < sample.rows.back().offset);
  });
  return has_feature;
}

ParsedRows parse_libsvm(const InputFile& file, TextLayout layout, TextSpan lines, Schema schema) {
  const bool has_floats = schema.columns[kValueColumn].element_bytes == sizeof(float);
  const auto append = has_floats ? append_example<float> : append_example<double>;
  ColumnBuffers columns(schema);
  FieldSplitter splitter;
  for_each_row(file, layout, lines, [&](TextSpan row) {
    append(columns, split_example(splitter, row.text));
    columns.end_row(row.offset);
  });
  return std::move(columns).finish();
}

}  // namespace hmr::detail
