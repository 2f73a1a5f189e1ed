// Sniffs a plain edge list from its first rows: its titles, its header and its decimal mark.
#include "formats/delimited/edge_layout.hpp"

#include <algorithm>

namespace hmr::detail {
namespace {

class ListInspector {
 public:
  ListInspector(const RowSample& sample, EdgeReading reading)
      : sample_(sample), reading_(reading), layout_{sample.layout} {}

  EdgeLayout inspect() {
    if (reading_.is_vertex_list) layout_.to = 0;
    find_header();
    const auto rows =
        std::span(std::ranges::lower_bound(sample_.rows, layout_.first_row, {}, &TextSpan::offset),
                  sample_.rows.end());
    if (!rows.empty()) bind_columns(split(rows[0]));
    for (const TextSpan& row : rows) {
      if (row.text.find(',') == std::string_view::npos) continue;
      const EdgeFields& fields = split(row);
      layout_.has_decimal_comma |=
          layout_.weight < fields.size() && shows_decimal_comma(fields[layout_.weight]);
    }
    return layout_;
  }

 private:
  const EdgeFields& split(const TextSpan& row) {
    return split_edge(splitter_, row.text, layout_.separator);
  }
  static EdgeFields split_heading(std::string_view line) {
    return FieldSplitter().split(line, sniff_separator(line, /*stops_at_blank=*/false));
  }

  // One invalid id does not make a row a heading.
  bool starts_with_ids(const TextSpan& row) {
    const std::span fields(split(row));
    const auto ids = fields.first(std::min<std::size_t>(fields.size(), 2));
    return !ids.empty() && (ids[0].empty() ? starts_like_number(ids.back()) : is_data_row(ids));
  }

  // The header is the first line above the rows that is no title.
  void find_header() {
    constexpr std::size_t kMaxHeadings = 9;
    const auto lines = std::span(sample_.rows).first(std::min(sample_.rows.size(), kMaxHeadings));
    const auto row =
        std::ranges::find_if(lines, [&](const TextSpan& each) { return starts_with_ids(each); });
    const std::size_t width = row == lines.end() ? 0 : split(*row).size();
    if (row == lines.begin() && width != 0) find_commented_header(*row, width);
    for (const TextSpan& heading : std::span(lines.begin(), row)) {
      layout_.first_row = heading.offset + 1;
      const char separator = sniff_separator(heading.text, /*stops_at_blank=*/false);
      EdgeFields names = split_heading(heading.text);
      // R gives no name to its column of row names.
      if (names.size() + 1 == width && width > 2 && row->text.starts_with('"') &&
          heading.text.starts_with('"')) {
        names.emplace(names.begin());
      }
      const bool is_title = names.size() != width && (names.size() == 1 || separator == ' ');
      if (width != 0 && is_title) continue;
      if (separator == '\t' && names.size() > 3) layout_.separator = separator;
      header_ = heading;
      names_ = std::move(names);
      return;
    }
  }

  // A comment such as "# src dst timestamp" right above the first row is a header too.
  void find_commented_header(const TextSpan& row, std::size_t width) {
    if (reading_.is_vertex_list || row.offset == layout_.start) return;
    const std::string_view above = sample_.lines.text.substr(0, row.offset - 1 - layout_.start);
    std::string_view line = above.substr(above.rfind(layout_.newline) + 1);
    if (!is_comment(line)) return;
    line.remove_prefix(std::min(line.find_first_not_of("#% \t"), line.size()));
    EdgeFields names = split_heading(line);
    if (names.size() != width || !names_both_ends(names)) return;
    header_ = {line, sample_.lines.offset_of(line)};
    names_ = std::move(names);
  }

  void bind_columns(const EdgeFields& first_row) try {
    if (header_) {
      bind_edge_columns(names_, first_row, reading_, layout_);
      // Where weights do not matter, a line may still have one after the two named columns.
      if (names_.size() == 2 && !reading_.is_vertex_list && !reading_.needs_weights)
        layout_.weight = 2;
    } else if (!reading_.is_vertex_list) {
      layout_.columns = first_row.size();
      if (first_row.size() > 2 || !reading_.needs_weights) layout_.weight = 2;
    }
  } catch (const InvalidRow& invalid) {
    sample_.fail_at(header_.value_or(TextSpan()), invalid.what());
  }

  const RowSample& sample_;
  EdgeReading reading_;
  EdgeLayout layout_;
  FieldSplitter splitter_;
  std::optional<TextSpan> header_;
  EdgeFields names_;  // in the header
};

}  // namespace

EdgeLayout inspect_edge_list(const RowSample& sample, EdgeReading reading) {
  return ListInspector(sample, reading).inspect();
}

}  // namespace hmr::detail
