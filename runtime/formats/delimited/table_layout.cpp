// Sniffs a text table from its first rows: its separator, its header and its decimal mark.
#include "formats/delimited/table_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

constexpr auto kNowhere = std::string_view::npos;

bool has_leading_zero(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && is_digit(text[1]);
}

// Whether the whole row is a number such as 3,99 or 1.234,5 or 1,234.5.
bool may_be_one_number(std::string_view row) {
  return !has_leading_zero(row) && (normalize_number(row, ParseOptions::kComma) ||
                                    normalize_number(row, ParseOptions::kPoint));
}

class TableInspector {
 public:
  TableInspector(const RowSample& sample, const TableOptions& options)
      : sample_(sample),
        options_(options),
        layout_{sample.layout},
        lines_(sample.rows),
        rows_(lines_) {}

  TableLayout inspect() {
    if (lines_.size() <= (options_.header == true ? 1 : 0))
      return {{sample_.file.size, layout_.newline}};
    layout_.separator = sniff_separator(lines_);
    if (options_.header != false) skip_headings();
    layout_.has_headings = rows_.size() != lines_.size();
    if (layout_.separator == ',' && is_one_column()) layout_.separator = ' ';
    layout_.width = split(rows_[0].text).size();
    if (!options_.header) check_header();
    if (layout_.separator == ' ') require_no_empty_cell();
    layout_.decimal_mark = options_.decimal_mark ? *options_.decimal_mark : sniff_decimal_mark();
    layout_.start = rows_[0].offset;
    return layout_;
  }

 private:
  FieldSplitter::Fields& split(std::string_view row) {
    return splitter_.split(row, layout_.separator);
  }

  void warn(const TextSpan& row, const std::string& message) const {
    print_warning(location_of(sample_.file, layout_, row.offset) + ": " + message);
  }

  void skip_headings() {
    // pandas gives its index a column without a name.
    const bool has_indexed_header = lines_.size() > 1 &&
                                    lines_[0].text.starts_with(layout_.separator) &&
                                    counts_from_zero(lines_[0].text.substr(1));
    if (options_.header == true || has_indexed_header) rows_ = rows_.subspan(1);
    while (!rows_.empty() && !is_data_row(split(rows_[0].text))) rows_ = rows_.subspan(1);
    if (!rows_.empty()) return;
    sample_.fail_at(lines_[0],
                    in_quotes(lines_[0].text) + " is not a row of numbers, and none follows");
  }

  // Whether the commas are within the numbers of one column, and not between two.
  bool is_one_column() {
    if (options_.decimal_mark == '.' ||
        !std::ranges::all_of(rows_, may_be_one_number, &TextSpan::text)) {
      return false;
    }
    if (options_.decimal_mark == ',') return true;
    bool has_name = false;
    if (layout_.has_headings) {
      const TextSpan& heading = *std::prev(rows_.data());
      if (split(heading.text).size() > 1 || heading.text.ends_with(',')) return false;
      // A blank line below it makes it a title, and not the name of a column.
      has_name = count_newlines(sample_.file, layout_, heading.offset, rows_[0].offset) == 1;
    }
    const bool has_zero = std::ranges::any_of(rows_, [](const TextSpan& row) {
      const std::size_t comma = row.text.find(',');
      return comma != kNowhere &&
             (has_leading_zero(row.text.substr(comma + 1)) || row.text.starts_with("-0,"));
    });
    if (!has_zero && !has_name) return false;
    sample_.fail_at(rows_[0], in_quotes(rows_[0].text) +
                                  " may be one number with a decimal comma, or two numbers: set "
                                  "the option `decimal_mark`");
  }

  // Whether the row is 0, 1, 2 and so on, which is how pandas names columns that have no names.
  bool counts_from_zero(std::string_view row) {
    std::size_t next = 0;
    return std::ranges::all_of(
        split(row), [&](std::string_view field) { return field == std::to_string(next++); });
  }

  // pandas writes a decimal point in every number of a floating-point column.
  bool has_column_of_fractions(std::span<const TextSpan> rows) {
    std::vector<bool> has_fractions(layout_.width, true);
    for (const TextSpan& row : rows) {
      FieldSplitter::Fields& fields = split(row.text);
      if (fields.size() < has_fractions.size()) has_fractions.resize(fields.size());
      for (std::size_t i = 0; i < has_fractions.size(); ++i) {
        if (fields[i].find_first_of(".,e") == kNowhere) has_fractions[i] = false;
      }
    }
    return std::ranges::find(has_fractions, true) != has_fractions.end();
  }

  void check_header() {
    if (layout_.has_headings) {
      if (layout_.width == 1)
        warn(lines_[0], "taking " + in_quotes(lines_[0].text) + " for a header");
      return;
    }
    const TextSpan& first = rows_[0];
    if (rows_.size() == 1 || !counts_from_zero(first.text)) return;
    const bool has_fractions = has_column_of_fractions(rows_.subspan(1));
    const bool is_as_pandas = layout_.width > 1 && first.text.find(' ') == kNowhere;
    if (!has_fractions && !is_as_pandas) return;
    const std::string doubt =
        in_quotes(first.text) + " may be a row, or the header that pandas gives to unnamed columns";
    if (has_fractions && is_as_pandas) sample_.fail_at(first, doubt + ": set the option `header`");
    warn(first, doubt + "; it is read as a row unless the option `header` is true");
  }

  // A run of tabs is one separator. But if all rows have equally many tabs, and those lie
  // differently, then there are empty cells, and the numbers after them would change columns.
  void require_no_empty_cell() const {
    const auto cells_of = [&](const TextSpan& row) {
      std::string_view line = sample_.lines.text.substr(row.offset - sample_.lines.offset);
      line = line.substr(0, line.find_first_of("\r\n"));
      std::vector<bool> is_filled{false};
      for (const char c : line) {
        c == '\t' ? is_filled.push_back(false) : void(is_filled.back() = true);
      }
      return is_filled;
    };
    const std::vector<bool> first = cells_of(rows_[0]);
    if (first.size() <= layout_.width) return;
    bool differ = false;
    for (const TextSpan& row : rows_) {
      const std::vector<bool> own = cells_of(row);
      if (own.size() != first.size() || row.text.find(' ') != kNowhere) return;
      differ |= own != first;
    }
    if (!differ) return;
    sample_.fail_at(rows_[0], fmt::format("column {} is empty",
                                          std::ranges::find(first, false) - first.begin() + 1));
  }

  char sniff_decimal_mark() {
    std::optional<TextSpan> ambiguous;
    for (const TextSpan& row : rows_) {
      if (row.text.find(layout_.separator == ',' ? '"' : ',') == kNowhere) continue;
      const FieldSplitter::Fields& fields = split(row.text);
      // In a table of blanks, one stray line of "1,2" is a mistake and not a convention.
      if (fields.size() != layout_.width) continue;
      for (const std::string_view field : fields) {
        if (shows_decimal_comma(field)) return ',';
        if (!ambiguous && has_ambiguous_comma(field)) ambiguous = TextSpan{field, row.offset};
      }
    }
    if (!ambiguous) return '.';
    sample_.fail_at(
        *ambiguous,
        fmt::format("the comma in {} may be a decimal mark or may group thousands: set the option "
                    "`decimal_mark` to a comma, or save the table without grouping",
                    in_quotes(ambiguous->text)));
  }

  const RowSample& sample_;
  const TableOptions& options_;
  TableLayout layout_;
  FieldSplitter splitter_;
  std::span<const TextSpan> lines_;
  std::span<const TextSpan> rows_;  // the lines after the titles and the header
};

}  // namespace

TableLayout inspect_text_table(const RowSample& sample, const TableOptions& options) {
  if (options.decimal_mark.value_or('.') != '.' && options.decimal_mark != ',') {
    throw Error("the option `decimal_mark` must be '.' or ','");
  }
  return TableInspector(sample, options).inspect();
}

}  // namespace hmr::detail
