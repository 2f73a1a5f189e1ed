#include "formats/delimited/sniffer.hpp"

#include <algorithm>
#include <array>

#include "formats/fields.hpp"

namespace hmr::detail {
namespace {

// Whether the text before a field's first digit is only signs, brackets and a currency.
bool is_number_prefix(std::string_view prefix) {
  constexpr std::array kCodes{"usd", "eur", "gbp", "chf", "jpy", "cny", "kr", "fr", "rs", "pln"};
  constexpr std::array<std::string_view, 13> kSigns{
      "z\u0142", kUnicodeMinus, "\u2013", "\u00a0", "\u202f", "\u00a2", "\u00a3",
      "\u00a5",  "\uffe5",      "\u00b1", "\u2248", "\u2264", "\u2265"};
  if (prefix.find('$') <= 3) return true;  // as in US$ and R$
  if (std::ranges::find(kCodes, loose_name(prefix)) != kCodes.end()) return true;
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

// Whether the field is a word or a mark for a missing value, or a boolean.
bool stands_for_value(std::string_view field) {
  constexpr std::array kWords{"na", "nan", "null", "none", "nil", "missing", "true", "false"};
  constexpr std::array kMarks{"", "-", "--", "?", ".", "\\N", "\u2013", "\u2014"};
  return std::ranges::find(kMarks, field) != kMarks.end() ||
         (field.starts_with('#') && !is_comment(field)) ||
         std::ranges::find(kWords, loose_name(field)) != kWords.end();
}

struct RowCounts {
  std::size_t fitting = 0;
  std::size_t misfitting = 0;  // of another width, and not blank
  std::size_t broken = 0;      // with text after a closing quote
  bool has_loose_quote = false;
  bool ends_open = false;

  [[nodiscard]] std::size_t faults() const { return misfitting + broken + (ends_open ? 1 : 0); }
};

RowCounts count_rows(const CsvSample& sample, Dialect dialect) {
  RowCounts counts;
  Tokenizer tokenizer(sample.lines, dialect);
  while (tokenizer.next_row()) {
    if (tokenizer.fields() >= sample.width && tokenizer.is_blank_from(sample.width, true)) {
      ++counts.fitting;
    } else if (!tokenizer.is_blank_from(0, true)) {
      ++counts.misfitting;
    }
    counts.broken += tokenizer.has_text_after_quotes() ? 1 : 0;
    if (!dialect.quotes || tokenizer.row().find('"') == std::string_view::npos) continue;
    for (std::size_t i = 0; i < tokenizer.fields(); ++i) {
      const std::size_t quote = trim_blanks(tokenizer.raw(i)).find('"');
      counts.has_loose_quote |= quote != 0 && quote != std::string_view::npos;
    }
  }
  counts.ends_open = tokenizer.start_of_row() != sample.lines.size();
  return counts;
}

}  // namespace

bool starts_with_formula_error(std::string_view line) {
  static constexpr std::array kErrors{"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                      "#NUM!", "#REF!",   "#VALUE!"};
  return std::ranges::any_of(kErrors, [&](const char* each) { return line.starts_with(each); });
}

bool starts_like_number(std::string_view field) {
  const std::size_t digit = field.find_first_of("0123456789");
  if (digit != std::string_view::npos) return is_number_prefix(field.substr(0, digit));
  // The fullwidth digits, and the Arabic-Indic ones.
  if ((field >= "\uff10" && field < "\uff1a") || (field >= "\u0660" && field < "\u066a"))
    return true;
  return to_number<double>(field).has_value();  // as nan and inf are
}

bool is_data_row(std::span<const std::string_view> fields) {
  return std::ranges::any_of(fields, starts_like_number) ||
         std::ranges::all_of(fields, stands_for_value);
}

void scan_rows(const InputFile& file, TextLayout layout,
               const std::function<bool(TextSpan)>& visit) {
  constexpr std::uint64_t kStride = std::uint64_t{64} << 10;
  Buffer scratch;
  bool goes_on = true;
  for (std::uint64_t begin = layout.start; goes_on && begin < file.size; begin += kStride) {
    for_each_row(file, layout, read_lines(file, layout, begin, begin + kStride, scratch),
                 [&](TextSpan row) { goes_on = goes_on && visit(row); });
  }
}

RowSample::RowSample(const InputFile& file) : file(file), layout(inspect_text(file)) {
  constexpr std::size_t kLeastBytes = std::size_t{64} << 10;
  constexpr std::size_t kManyBytes = std::size_t{16} << 20;
  constexpr std::size_t kLeastRows = 10;
  for (std::uint64_t end = layout.start; rows.size() < kLeastRows && end < file.size;) {
    lines = read_lines(file, layout, layout.start, 2 * end + kLeastBytes, buffer);
    rows.clear();
    for_each_row(file, layout, lines, [&](TextSpan row) { rows.push_back(row); });
    end = lines.offset + lines.text.size();
    // Rows that are this long are not read again for the sake of a few more.
    if (end > kManyBytes && rows.size() > 1 && starts_like_number(rows.back().text)) break;
  }
}

// The first mark decides, so a comma further on may be a decimal one. If the first is a comma, it
// may be a decimal one too, as in "1,5;2", and then the next mark decides.
char sniff_separator(std::string_view row, bool stops_at_blank) {
  char found = ' ';
  bool is_quoted = false;
  for (const char* at = row.begin(); at != row.end(); ++at) {
    const char c = *at;
    if (is_digit(c)) continue;
    if (c == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (c == ';' || (c == ',' && found == ',')) return c;
    if (c == ',') found = c;
    if (c != '\t' && (c != ' ' || !stops_at_blank)) continue;
    if (at != row.begin() && at[-1] == ',') return ',';
    for (; at != row.end() && (*at == ' ' || *at == '\t'); ++at) {
      if (*at == '\t') found = '\t';
    }
    return at != row.end() && (*at == ',' || *at == ';') ? *at : found;
  }
  return found;
}

// A blank does not end the search here, so that 1 234,5 is refused and not read as two numbers.
char sniff_separator(std::span<const TextSpan> rows) {
  for (const char separator : {';', ','}) {
    const auto has_it = [&](const TextSpan& row) {
      return sniff_separator(row.text, /*stops_at_blank=*/false) == separator;
    };
    const auto votes = 2 * std::ranges::count_if(rows, has_it);
    // If a title and a row are all there is, the row decides.
    if (votes > std::ssize(rows) || (votes == std::ssize(rows) && has_it(rows.back())))
      return separator;
  }
  return ' ';
}

DialectFit fit_of(const CsvSample& sample, Dialect dialect) {
  const RowCounts counts = count_rows(sample, dialect);
  return {counts.fitting != 0 && counts.misfitting + counts.broken == 0 &&
              !counts.has_loose_quote && !(counts.ends_open && sample.ends_file),
          counts.fitting};
}

char sniff_escape(const CsvSample& sample, Dialect dialect) {
  if (!dialect.quotes || sample.lines.find("\\\"") == std::string_view::npos) return '"';
  dialect.escape = '"';
  const RowCounts doubled = count_rows(sample, dialect);
  dialect.escape = '\\';
  const RowCounts escaped = count_rows(sample, dialect);
  const bool is_sound = escaped.broken == 0 && !(escaped.ends_open && sample.ends_file);
  return is_sound && escaped.faults() < doubled.faults() && escaped.fitting >= doubled.fitting
             ? '\\'
             : '"';
}

}  // namespace hmr::detail
