#include "formats/csv_dialect.hpp"

#include "formats/spelling.hpp"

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
  CsvScanner scanner(sample.lines, dialect);
  while (scanner.next_row()) {
    if (scanner.fields() >= sample.width && scanner.is_blank_from(sample.width, true)) {
      ++counts.fitting;
    } else if (!scanner.is_blank_from(0, true)) {
      ++counts.misfitting;
    }
    counts.broken += scanner.has_text_after_quotes() ? 1 : 0;
    if (!dialect.quotes || scanner.row().find('"') == std::string_view::npos) continue;
    for (std::size_t i = 0; i < scanner.fields(); ++i) {
      const std::size_t quote = without_blanks(scanner.raw(i)).find('"');
      counts.has_loose_quote |= quote != 0 && quote != std::string_view::npos;
    }
  }
  counts.ends_open = scanner.start_of_row() != sample.lines.size();
  return counts;
}

}  // namespace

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

}  // namespace hmr::detail
