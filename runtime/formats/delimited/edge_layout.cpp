#include "formats/delimited/edge_layout.hpp"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include "base/fault.hpp"
#include "formats/delimited/edge_formats.hpp"
#include "formats/delimited/edge_columns.hpp"
#include "formats/delimited/metis.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kHeadOfEdges = std::size_t{64} << 10;

struct Heading {
  std::string text;
  std::uint64_t offset;
};

char separator_of(std::string_view heading) {
  const std::size_t mark = heading.find_first_of(",;\t");
  return mark == std::string_view::npos ? ' ' : heading[mark];
}

class ListInspector {
 public:
  ListInspector(const InputFile& file, std::string_view head, EdgeReading reading,
                EdgeLayout& layout)
      : file_(file), head_(head), reading_(reading), layout_(layout) {}

  void inspect() {
    if (reading_.is_vertex_list) layout_.to = 0;
    find_header();
    sample_rows();
  }

 private:
  // Steps over any titles.
  void find_header() {
    constexpr std::size_t kMostHeadings = 8;
    std::vector<Heading> headings;
    std::size_t width = 0;  // of the first row
    bool has_row_name = false;
    EdgeFields fields;
    scan_rows(file_, layout_.text, [&](const TableLine& line) {
      split_edge_fields(line.text, layout_, fields);
      // One bad id does not make a row a heading.
      if (starts_with_data(fields)) {
        width = fields.size();
        has_row_name = line.text.starts_with('"');
        if (headings.empty()) find_commented_header(line.offset, width);
        return false;
      }
      headings.push_back({std::string(line.text), line.offset});
      return headings.size() <= kMostHeadings;
    });
    for (Heading& heading : headings) {
      layout_.first_row = heading.offset + 1;
      const char separator = separator_of(heading.text);
      split_fields(heading.text, separator, fields);
      // R gives no name to its column of row names.
      lacks_first_name_ = has_row_name && fields.size() + 1 == width && fields.size() > 1 &&
                          heading.text.starts_with('"');
      const bool is_title = fields.size() != width && (fields.size() == 1 || separator == ' ');
      if (width != 0 && is_title && !lacks_first_name_) continue;
      if (separator == '\t' && fields.size() > 3) layout_.separator = separator;
      header_ = std::move(heading);
      return;
    }
  }

  static bool starts_with_data(const EdgeFields& fields) {
    const auto ids = fields | std::views::take(2);
    return std::ranges::any_of(ids, starts_like_number) ||
           (std::ranges::all_of(ids, stands_for_value) && !fields.empty() && !fields[0].empty());
  }

  // As in "# src dst timestamp", right above the first row.
  void find_commented_header(std::uint64_t row, std::size_t width) {
    if (reading_.is_vertex_list || row <= layout_.text.start || row > head_.size()) return;
    const std::string_view before = head_.substr(0, row - 1);
    const std::size_t start =
        std::max<std::size_t>(before.rfind(layout_.text.newline) + 1, layout_.text.start);
    std::string_view line = before.substr(start);
    if (!is_comment(line)) return;
    line.remove_prefix(std::min(line.find_first_not_of("#% \t"), line.size()));
    EdgeFields names;
    split_fields(line, separator_of(line), names);
    if (names.size() == width && names_both_ends(names)) header_ = {std::string(line), start};
  }

  void bind_columns(const EdgeFields& first_row) {
    if (!header_) {
      if (reading_.is_vertex_list) return;
      layout_.columns = first_row.size();
      if (first_row.size() > 2 || !reading_.needs_weights) layout_.weight = 2;
      return;
    }
    EdgeFields names;
    split_fields(header_->text, separator_of(header_->text), names);
    if (lacks_first_name_) names.emplace(names.begin());
    try {
      bind_edge_columns(names, first_row, reading_, layout_);
    } catch (const Error& error) {
      throw Error(location_of(file_, layout_.text, header_->offset) + ": " + error.what());
    }
    // A line that starts with a decimal comma would seem to show that as its separator.
    if (const char separator = separator_of(header_->text);
        layout_.weight == 0 && (separator == ';' || separator == '\t')) {
      layout_.separator = separator;
    }
    // Where weights do not matter, a line may still have one after the two that are named.
    if (names.size() == 2 && !reading_.is_vertex_list && !reading_.needs_weights)
      layout_.weight = 2;
  }

  void sample_rows() {
    constexpr std::size_t kSampleRows = 4096;
    std::size_t rows = 0;
    EdgeFields fields;
    scan_rows(file_, layout_.text, [&](const TableLine& line) {
      if (line.offset < layout_.first_row) return true;
      split_edge_fields(line.text, layout_, fields);
      if (++rows == 1) {
        bind_columns(fields);
        split_edge_fields(line.text, layout_, fields);
      }
      if (layout_.weight < fields.size()) {
        const std::string_view weight = fields[layout_.weight];
        layout_.has_decimal_comma |= weight.find(',') != std::string_view::npos &&
                                     weight.find_first_of(".{") == std::string_view::npos &&
                                     !may_group_thousands(weight);
      }
      return rows < kSampleRows;
    });
  }

  const InputFile& file_;
  std::string_view head_;
  EdgeReading reading_;
  EdgeLayout& layout_;
  std::optional<Heading> header_;
  bool lacks_first_name_ = false;
};

}  // namespace

EdgeLayout inspect_edges(const InputFile& file, EdgeReading reading) {
  EdgeLayout layout{.text = inspect_text(file)};
  const std::string head = file.head(kHeadOfEdges);
  std::string_view first = std::string_view(head).substr(layout.text.start);
  first.remove_prefix(std::min(first.size(), first.find_first_not_of(" \t\r\n")));
  first = first.substr(0, first.find_first_of("\r\n"));
  if (!reading.is_vertex_list &&
      (inspect_matrix_market(file, first, layout) || inspect_dimacs(file, first, layout) ||
       inspect_metis(file, layout))) {
    return layout;
  }
  ListInspector(file, head, reading, layout).inspect();
  if (!reading.is_vertex_list) inspect_konect(file, first, layout);
  return layout;
}

}  // namespace hmr::detail
