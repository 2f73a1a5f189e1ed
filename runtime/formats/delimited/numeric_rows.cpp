#include "formats/delimited/numeric_rows.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "formats/read_number.hpp"

namespace hmr::detail {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view unquoted(std::string_view field) {
  if (field.size() < 2 || field.front() != '"' || field.back() != '"') return field;
  return trimmed(field.substr(1, field.size() - 2));
}

[[gnu::always_inline]] inline std::string_view cut_field(std::string_view& line, char separator) {
  bool in_quotes = false;
  const auto* const end = std::ranges::find_if(line, [&](char c) {
    in_quotes = in_quotes != (c == '"');
    return !in_quotes && (separator == ' ' ? is_blank(c) : c == separator);
  });
  const std::string_view field = unquoted(trimmed({line.begin(), end}));
  line = end == line.end() ? std::string_view() : trimmed({end + 1, line.end()});
  return field;
}

// Whether the text before a field's first digit is only signs, brackets and a currency.
bool is_number_prefix(std::string_view prefix) {
  constexpr std::array kCodes{"usd", "eur", "gbp", "chf", "jpy", "cny", "kr", "fr", "rs", "pln"};
  constexpr std::array<std::string_view, 13> kSigns{
      "z\u0142", kUnicodeMinus, "\u2013", "\u00a0", "\u202f", "\u00a2", "\u00a3",
      "\u00a5",  "\uffe5",      "\u00b1", "\u2248", "\u2264", "\u2265"};
  if (prefix.find('$') <= 3) return true;  // as in US$ and R$
  if (std::ranges::find(kCodes, plain_word(prefix)) != kCodes.end()) return true;
  while (!prefix.empty()) {
    const auto* sign = std::ranges::find_if(
        kSigns, [&](std::string_view each) { return prefix.starts_with(each); });
    // Unicode's block of currency symbols starts at U+20A0.
    const bool is_currency = prefix >= "\u20a0" && prefix < "\u20d0" && prefix.size() >= 3;
    if (sign != kSigns.end() || is_currency) {
      prefix.remove_prefix(is_currency ? 3 : sign->size());
    } else if (std::string_view("+-.,(<>=~' ").find(prefix.front()) != std::string_view::npos) {
      prefix.remove_prefix(1);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

// What a spreadsheet writes for a failed formula is a bad cell, and must not hide its row.
bool is_comment(std::string_view line) {
  static constexpr std::array kFailures{"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                        "#NUM!", "#REF!",   "#VALUE!"};
  if (!line.starts_with('#')) return line.starts_with('%');
  return std::ranges::none_of(kFailures, [&](const char* each) { return line.starts_with(each); });
}

bool starts_like_number(std::string_view field) {
  const std::size_t digit = field.find_first_of(kDigits);
  if (digit != std::string_view::npos) return is_number_prefix(field.substr(0, digit));
  // The fullwidth digits, and the Arabic-Indic ones.
  if ((field >= "\uff10" && field < "\uff1a") || (field >= "\u0660" && field < "\u066a"))
    return true;
  double non_finite = 0;
  return read_number(field, false, non_finite) == std::errc{};
}

bool stands_for_value(std::string_view field) {
  constexpr std::array kWords{"na", "nan", "null", "none", "nil", "missing", "true", "false"};
  constexpr std::array kMarks{"", "-", "--", "?", ".", "\\N", "\u2013", "\u2014"};
  return std::ranges::find(kMarks, field) != kMarks.end() ||
         (field.starts_with('#') && !is_comment(field)) ||
         std::ranges::find(kWords, plain_word(field)) != kWords.end();
}

bool is_data_line(std::string_view line, char separator) {
  bool has_number = false;
  bool has_name = false;
  for_each_field(line, separator, [&](std::string_view field) {
    has_number = starts_like_number(field);
    has_name = has_name || !stands_for_value(field);
    return !has_number;
  });
  return has_number || !has_name;
}

bool may_group_thousands(std::string_view field) {
  field.remove_prefix(field.starts_with(kUnicodeMinus) ? kUnicodeMinus.size() : 0);
  field.remove_prefix(field.starts_with('-') || field.starts_with('+') ? 1 : 0);
  const std::size_t comma = field.find(',');
  return comma >= 1 && comma <= 3 && field.front() != '0' && field.size() == comma + 4 &&
         field.find_first_not_of(kDigits, comma + 1) == std::string_view::npos;
}

std::vector<TableLine> table_lines(const Lines& lines, char newline) {
  std::vector<TableLine> kept;
  for (std::size_t start = 0; start < lines.text.size();) {
    const std::size_t end = lines.text.find(newline, start);
    const std::string_view text = trimmed(lines.text.substr(start, end - start));
    const bool has_content = text.find_first_not_of(",; \t\"\x1a") != std::string_view::npos;
    if (has_content && !is_comment(text)) {
      kept.push_back({text, lines.offset + start});
    }
    start = end + 1;
  }
  return kept;
}

std::string_view take_field(std::string_view& line, char separator) {
  return cut_field(line, separator);
}

std::size_t count_fields(std::string_view line, char separator) {
  std::size_t count = 0;
  for_each_field(line, separator, [&](std::string_view /*field*/) { return ++count != 0; });
  return count;
}

void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  while (!line.empty()) {
    fields.push_back(cut_field(line, separator));
    if (fields.size() == kMostListedFields) return;
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

std::string plain_word(std::string_view text) {
  std::string word;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) word += static_cast<char>(std::tolower(c));
  }
  return word;
}

}  // namespace hmr::detail
