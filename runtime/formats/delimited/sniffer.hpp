// Guesses from the first rows of delimited text what its options leave open: the separator, the
// escape, which lines are comments, and where the titles and the header end. The readers of CSV,
// tables and edge lists all decide with these functions.
#pragma once

#include <compare>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/delimited/tokenizer.hpp"
#include "formats/parse_values.hpp"
#include "formats/text_source.hpp"

namespace hmr::detail {

// Whether the line starts with a spreadsheet's error, such as #N/A.
bool starts_with_formula_error(std::string_view line);

// Whether a line of a table or an edge list is a comment, which starts with # or %. A spreadsheet's
// error is an invalid value, and must not hide its row.
inline bool is_comment(std::string_view line) {
  return line.starts_with('%') || (line.starts_with('#') && !starts_with_formula_error(line));
}

// Calls `visit(row)` for those of `lines` that are not blank, only separators, or comments. A row
// has no blanks at its ends. An InvalidRow becomes an error with its location.
template <class Visit>
void for_each_row(const InputFile& file, TextLayout layout, TextSpan lines, const Visit& visit) {
  for_each_line(file, layout, lines, [&](TextSpan line) {
    const std::string_view text = trim_blanks(line.text);
    if (text.empty()) return;
    if (is_digit(text[0]) ||
        (text.find_first_not_of(",; \t\"\x1a") != std::string_view::npos && !is_comment(text))) {
      visit(TextSpan{text, line.offset});
    }
  });
}

// The same for a whole file, until `visit` returns false.
void scan_rows(const InputFile& file, TextLayout layout,
               const std::function<bool(TextSpan)>& visit);

// The start of a table or an edge list: 64 KiB, or more if that has only a few rows.
struct RowSample {
  explicit RowSample(const InputFile& file);

  [[noreturn]] void fail_at(const TextSpan& row, std::string_view why) const {
    detail::fail_at(file, layout, row.offset, why);
  }

  const InputFile& file;
  TextLayout layout;
  Buffer buffer;
  TextSpan lines;
  std::vector<TextSpan> rows;
};

// The separator of one row or heading: a semicolon, a comma, a tab, or else a blank. With
// `stops_at_blank`, the first blank wins over any later separator, which suits a row of ids.
char sniff_separator(std::string_view row, bool stops_at_blank);
// The semicolon or comma that most rows have, or else a blank, which covers tabs too.
char sniff_separator(std::span<const TextSpan> rows);

// It is also true for what people write around a number, such as a currency sign or a bracket.
bool starts_like_number(std::string_view field);
// Whether a row is data, and not a title or a header: one of these fields starts like a number, or
// all of them are words such as NA or TRUE.
bool is_data_row(std::span<const std::string_view> fields);

// The first lines of a CSV file, whose fields may be any text. A separator can therefore be judged
// only by the width that the rows should have.
struct CsvSample {
  std::string_view lines;
  bool ends_file;
  std::size_t width;
};

// How well a dialect splits a sample. The greater fit is the better one.
struct DialectFit {
  bool is_flawless = false;  // all rows have the width, and every quote belongs to a quoted field
  std::size_t fitting_rows = 0;

  auto operator<=>(const DialectFit&) const = default;
};

DialectFit fit_of(const CsvSample& sample, Dialect dialect);

// A backslash if the sample's quotes are broken without that escape and sound with it. Otherwise it
// is a quote, so that "D:\" stays an ordinary field.
char sniff_escape(const CsvSample& sample, Dialect dialect);

}  // namespace hmr::detail
