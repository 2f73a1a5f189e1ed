#include "formats/delimited/sniffer.hpp"

#include "formats/parse_values.hpp"

namespace hmr::detail {
namespace {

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
  Tokenizer scanner(sample.lines, dialect);
  while (scanner.next_row()) {
    if (scanner.fields() >= sample.width && scanner.is_blank_from(sample.width, true)) {
      ++counts.fitting;
    } else if (!scanner.is_blank_from(0, true)) {
      ++counts.misfitting;
    }
    counts.broken += scanner.has_text_after_quotes() ? 1 : 0;
    if (!dialect.quotes || scanner.row().find('"') == std::string_view::npos) continue;
    for (std::size_t i = 0; i < scanner.fields(); ++i) {
      const std::size_t quote = trim_blanks(scanner.raw(i)).find('"');
      counts.has_loose_quote |= quote != 0 && quote != std::string_view::npos;
    }
  }
  counts.ends_open = scanner.start_of_row() != sample.lines.size();
  return counts;
}

}  // namespace

// A quoted field may hold line ends of the other kind, so the first one outside quotes decides.
char newline_of(std::string_view head, char otherwise) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < head.size(); ++at) {
    is_quoted = is_quoted != (head[at] == '"');
    if (is_quoted || (head[at] != '\n' && head[at] != '\r')) continue;
    const std::size_t next = head.find_first_not_of('\r', at);
    return next == std::string_view::npos ? otherwise : head[next] == '\n' ? '\n' : '\r';
  }
  return otherwise;
}

DialectFit fit_of(const CsvSample& sample, Dialect dialect) {
  const RowCounts counts = count_rows(sample, dialect);
  return {counts.fitting != 0 && counts.misfitting + counts.broken == 0 &&
              !counts.has_loose_quote && !(counts.ends_open && sample.ends_file),
          counts.fitting};
}

char escape_of(const CsvSample& sample, Dialect dialect) {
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

ParseOptions parse_options_of(const FieldTexts& cells, std::span<const Field> fields, Dialect dialect,
                              const CsvOptions& options) {
  long for_comma = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].is_text() || fields[i].type.logical_type == LogicalType::kDate) continue;
    for (const std::string_view text : cells.by_field[i]) {
      if (const auto mark = mark_shown_by(trim_blanks(text))) {
        for_comma += mark == ParseOptions::kComma ? 1 : -1;
      }
    }
  }
  if (options.decimal_mark) for_comma = options.decimal_mark == ',' ? 1 : -1;
  const auto unshown =
      dialect.separator == ';' ? ParseOptions::kUnknown : ParseOptions::kLikelyPoint;
  return {for_comma > 0   ? ParseOptions::kComma
          : for_comma < 0 ? ParseOptions::kPoint
                          : unshown,
          options.date_order, options.first_year};
}

}  // namespace hmr::detail
