// Judges a text table from its first lines: its separator, its header and its decimal mark.
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "base/fault.hpp"
#include "formats/delimited/numeric_rows.hpp"
#include "formats/delimited/text_table.hpp"
#include "formats/read_number.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kSampleBytes = std::size_t{64} << 10;
constexpr std::size_t kLargestSample = std::size_t{16} << 20;
constexpr auto kNowhere = std::string_view::npos;

char choose_separator(std::span<const TableLine> lines) {
  const auto most_have = [&](const auto& test) {
    // Where a title and a row are all there is, the row decides.
    const auto votes = 2 * std::ranges::count_if(lines, test, &TableLine::text);
    return votes > std::ssize(lines) || (votes == std::ssize(lines) && test(lines.back().text));
  };
  std::vector<std::string_view> fields;
  const auto cut_by = [&](char separator) {
    return [&fields, separator](std::string_view line) {
      split_fields(line, separator, fields);
      return fields.size() > 1 || line.ends_with(separator);
    };
  };
  // In "1,5<tab>2,5" the tabs separate; in "1,<tab>2" the commas do.
  const auto cut_by_tabs = [](std::string_view line) {
    return line.find('\t') != kNowhere && line.find(",\t") == kNowhere;
  };
  if (most_have(cut_by(';'))) return ';';
  return !most_have(cut_by_tabs) && most_have(cut_by(',')) ? ',' : ' ';
}

bool is_all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool has_leading_zero(std::string_view digits) { return digits.size() > 1 && digits[0] == '0'; }

// Whether the whole line is a number such as 3,99 or 1.234,5 or 1,234.5.
bool may_be_one_number(std::string_view line) {
  for (const std::string_view sign : {std::string_view("-"), kUnicodeMinus}) {
    if (line.starts_with(sign)) line.remove_prefix(sign.size());
  }
  const auto is_number_with = [&](char mark, char grouping) {
    const std::size_t point = line.find(mark);
    if (point != kNowhere && !is_all_digits(line.substr(point + 1))) return false;
    std::string_view whole = line.substr(0, point);
    const bool is_grouped = whole.find(grouping) != kNowhere;
    while (whole.size() > 4 && whole[whole.size() - 4] == grouping &&
           is_all_digits(whole.substr(whole.size() - 3))) {
      whole.remove_suffix(4);
    }
    return is_all_digits(whole) && !has_leading_zero(whole) && (!is_grouped || whole.size() <= 3);
  };
  return is_number_with(',', '.') || is_number_with('.', ',');
}

class TableInspector {
 public:
  TableInspector(const InputFile& file, const TableOptions& options)
      : file_(file), options_(options), layout_{.text = inspect_text(file)} {
    constexpr std::size_t kFewLines = 8;
    for (std::uint64_t end = layout_.text.start; lines_.size() < kFewLines && end < file.size;) {
      sample_ =
          read_lines(file, layout_.text, layout_.text.start, 2 * end + kSampleBytes, scratch_);
      lines_ = table_lines(sample_, layout_.text.newline);
      end = sample_.offset + sample_.text.size();
      // Rows that are this long are not read again for the sake of a few more.
      if (end > kLargestSample && lines_.size() > (options.header == true ? 1 : 0) &&
          is_data_line(lines_.back().text, choose_separator(lines_))) {
        break;
      }
    }
  }

  TextTableLayout inspect() {
    if (lines_.size() <= (options_.header == true ? 1 : 0)) {
      return {.text = {file_.size, layout_.text.newline}};
    }
    layout_.separator = choose_separator(lines_);
    find_first_row();
    if (layout_.separator == ',' && is_one_column()) layout_.separator = ' ';
    layout_.width = count_fields(rows_[0].text, layout_.separator);
    if (!options_.header) check_header();
    if (layout_.separator == ' ') require_no_empty_cell();
    layout_.decimal_comma =
        options_.decimal_mark ? options_.decimal_mark == ',' : shows_decimal_comma();
    layout_.has_headings = has_headings();
    layout_.text.start = rows_[0].offset;
    return layout_;
  }

 private:
  [[nodiscard]] std::string place(const TableLine& line) const {
    return location_of(file_, layout_.text, line.offset);
  }

  [[nodiscard]] bool has_headings() const { return rows_.size() != lines_.size(); }

  void find_first_row() {
    rows_ = lines_;
    if (options_.header == false) return;
    // pandas gives its index a column without a name.
    const bool has_indexed_header = lines_.size() > 1 &&
                                    lines_[0].text.starts_with(layout_.separator) &&
                                    counts_from_zero(lines_[0].text.substr(1));
    if (options_.header == true || has_indexed_header) rows_ = rows_.subspan(1);
    rows_ = {std::ranges::find_if(
                 rows_,
                 [&](const TableLine& line) { return is_data_line(line.text, layout_.separator); }),
             rows_.end()};
    if (!rows_.empty()) return;
    throw Error(fmt::format("{}: {} is not a row of numbers, and none follows", place(lines_[0]),
                            in_quotes(lines_[0].text)));
  }

  // Whether the commas are within the numbers of one column, and not between two.
  [[nodiscard]] bool is_one_column() const {
    if (options_.decimal_mark == '.' ||
        !std::ranges::all_of(rows_, may_be_one_number, &TableLine::text)) {
      return false;
    }
    if (options_.decimal_mark == ',') return true;
    const TableLine* heading = has_headings() ? rows_.data() - 1 : nullptr;
    std::string_view name;
    if (heading != nullptr) {
      std::string_view rest = heading->text;
      name = take_field(rest, ',');
      if (!rest.empty() || heading->text.ends_with(',')) return false;
      // A blank line sets a title apart.
      const std::string_view between =
          sample_.text.substr(heading->offset - sample_.offset, rows_[0].offset - heading->offset);
      if (std::ranges::count(between, layout_.text.newline) > 1) name = {};
    }
    const bool has_zero = std::ranges::any_of(rows_, [](const TableLine& row) {
      const std::size_t comma = row.text.find(',');
      return comma != kNowhere &&
             (has_leading_zero(row.text.substr(comma + 1)) || row.text.starts_with("-0,"));
    });
    if (!has_zero && name.empty()) return false;
    throw Error(
        fmt::format("{}: {} may be one number with a decimal comma, or two numbers: set the option "
                    "`decimal_mark`",
                    place(rows_[0]), in_quotes(rows_[0].text)));
  }

  // As 0, 1, 2 does, which is how pandas names columns that have no names.
  [[nodiscard]] bool counts_from_zero(std::string_view line) const {
    std::size_t next = 0;
    bool counts = true;
    for_each_field(line, layout_.separator, [&](std::string_view field) {
      return counts = field == std::to_string(next++);
    });
    return counts;
  }

  // pandas writes a decimal point in every number of a floating-point column.
  [[nodiscard]] bool has_column_of_fractions(std::span<const TableLine> rows) const {
    std::vector<bool> has_fractions(std::min<std::size_t>(layout_.width, kMostListedFields), true);
    std::vector<std::string_view> fields;
    for (const TableLine& row : rows) {
      split_fields(row.text, layout_.separator, fields);
      fields.resize(has_fractions.size());
      for (std::size_t i = 0; i < fields.size(); ++i) {
        if (fields[i].find_first_of(".,e") == kNowhere) has_fractions[i] = false;
      }
    }
    return std::ranges::find(has_fractions, true) != has_fractions.end();
  }

  void check_header() const {
    if (has_headings()) {
      if (layout_.width != 1) return;
      print_warning(
          fmt::format("{}: taking {} for a header", place(lines_[0]), in_quotes(lines_[0].text)));
      return;
    }
    const TableLine& first = rows_[0];
    if (rows_.size() == 1 || !counts_from_zero(first.text)) return;
    const bool has_fractions = has_column_of_fractions(rows_.subspan(1));
    const bool is_as_pandas = layout_.width > 1 && first.text.find(' ') == kNowhere;
    if (!has_fractions && !is_as_pandas) return;
    const std::string doubt =
        fmt::format("{}: {} may be a row, or the header that pandas gives to unnamed columns",
                    place(first), in_quotes(first.text));
    if (has_fractions && is_as_pandas) throw Error(doubt + ": set the option `header`");
    print_warning(doubt + "; it is read as a row unless the option `header` is true");
  }

  // A run of tabs is one separator. But if all rows have equally many tabs, and those lie
  // differently, then there are empty cells, and the numbers after them would change columns.
  void require_no_empty_cell() const {
    const auto cells_of = [&](const TableLine& row) {
      std::string_view line = sample_.text.substr(row.offset - sample_.offset);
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
    for (const TableLine& row : rows_) {
      const std::vector<bool> own = cells_of(row);
      if (own.size() != first.size() || row.text.find(' ') != kNowhere) return;
      differ |= own != first;
    }
    if (!differ) return;
    throw Error(fmt::format("{}: column {} is empty", place(rows_[0]),
                            std::ranges::find(first, false) - first.begin() + 1));
  }

  [[nodiscard]] bool shows_decimal_comma() const {
    std::optional<TableLine> ambiguous;
    for (const TableLine& row : rows_) {
      // In a table of blanks, one stray line of "1,2" is a mistake and not a convention.
      if (row.text.find(layout_.separator == ',' ? '"' : ',') == kNowhere ||
          count_fields(row.text, layout_.separator) != layout_.width) {
        continue;
      }
      bool is_shown = false;
      for_each_field(row.text, layout_.separator, [&](std::string_view field) {
        double value = 0;
        if (field.find(',') == kNowhere || read_number(field, true, value) != std::errc{})
          return true;
        is_shown = !may_group_thousands(field);
        if (!ambiguous) ambiguous = TableLine{field, row.offset};
        return !is_shown;
      });
      if (is_shown) return true;
    }
    if (!ambiguous) return false;
    throw Error(fmt::format(
        "{}: the comma in {} may be a decimal mark or may group thousands: set the option "
        "`decimal_mark` to a comma, or save the table without grouping",
        place(*ambiguous), in_quotes(ambiguous->text)));
  }

  const InputFile& file_;
  const TableOptions& options_;
  TextTableLayout layout_;
  Buffer scratch_;
  Lines sample_{};
  std::vector<TableLine> lines_;
  std::span<const TableLine> rows_;  // the lines after the titles and the header
};

}  // namespace

TextTableLayout inspect_text_table(const InputFile& file, const TableOptions& options) {
  if (options.decimal_mark.value_or('.') != '.' && options.decimal_mark != ',') {
    throw Error("the option `decimal_mark` must be '.' or ','");
  }
  return TableInspector(file, options).inspect();
}

}  // namespace hmr::detail
