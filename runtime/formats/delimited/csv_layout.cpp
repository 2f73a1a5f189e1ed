#include "formats/delimited/csv_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "base/fault.hpp"
#include "formats/delimited/sniffer.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kCsvSampleBytes = std::size_t{256} << 10;
constexpr std::size_t kMaxTitleLines = 100;
constexpr std::size_t kMaxNameBytes = 4096;  // a longer cell is not compared loosely
constexpr std::string_view kSeparators = ",;\t|";

// If the fields show both decimal marks, the commoner one holds, and the rest are bad rows.
ParseOptions parse_options_of(const FieldTexts& texts, std::span<const Field> fields,
                              Dialect dialect, const CsvOptions& options) {
  long for_comma = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].is_text() || fields[i].type.logical_type == LogicalType::kDate ||
        fields[i].value.scalar.clock != Clock::kNone)
      continue;
    for (const std::string_view text : texts.by_field[i]) {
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

// A line that may be the header, as one separator splits it.
struct Candidate {
  Dialect dialect;
  std::size_t start = 0;
  std::size_t end = 0;
  std::vector<std::string> cells{};  // without blank ones at the end
  std::size_t named_fields = 0;
  std::string fault{};  // why it cannot be a header
};

class CsvInspector {
 public:
  CsvInspector(const InputFile& file, std::span<const Field> fields, const CsvOptions& options)
      : file_(file),
        record_(fields),
        origins_(file, fields),
        fields_(origins_.held_among(fields)),
        options_(options),
        text_(inspect_text(file, options.quotes)) {
    sample_ =
        read_lines(file, text_, text_.start, text_.start + kCsvSampleBytes, scratch_, kMaxRowBytes)
            .text;
    separators_ = options.separator ? std::string(1, *options.separator) : std::string(kSeparators);
    // Excel names the separator in a first line such as "sep=;".
    if (const std::size_t end = sample_.find(text_.newline);
        sample_.starts_with("sep=") && end >= 5 && end <= 6) {
      if (!options.separator && sample_[4] != '"' && sample_[4] != '\0') separators_ = sample_[4];
      skip(end + 1);
    }
  }

  CsvLayout inspect() {
    const bool by_name = all_have_names(record_);
    const bool has_columns = !options_.columns.empty();
    if (has_columns) keep_only_named_columns();
    std::optional<Candidate> first;
    if (by_name && options_.header.value_or(true) && !(has_columns && options_.header)) {
      first = find_header();
      if (first && !has_columns) {
        drop_lacking([&](const Field& field) { return names_field(*first, field); });
        // A line that names no field is a header only if folders give all the fields.
        if (first->named_fields == 0 &&
            !origins_.missing.value_or(std::vector<std::string>()).empty()) {
          fields_.assign(record_.begin(), record_.end());
        }
      }
    }
    if (first && first->named_fields != fields_.size()) {
      if (!has_columns) refuse_header(*first);
      first.reset();
    }
    const bool binds_by_header = first.has_value();
    const bool has_header = options_.header.value_or(binds_by_header);
    const std::size_t width = has_columns ? options_.columns.size() : fields_.size();
    if (!first) first = find_first_row(width);
    if (!first) return {{{file_.size, text_.newline}, {}, origins_}};

    const std::string location = location_of(file_, text_, text_.start + first->start);
    if (has_header && !first->fault.empty()) throw Error(location + ": " + first->fault);
    const TextSpan titles{sample_.substr(0, binds_by_header ? first->start : 0), text_.start};
    if (has_header) skip(first->end);
    const std::vector<std::string>& names = binds_by_header ? first->cells : options_.columns;
    CsvLayout layout{{text_, {}, origins_}, first->dialect, binds_by_header ? names.size() : width};

    for (const Field& field : fields_) {
      const std::size_t column =
          names.empty() ? layout.sources.size() : find_column(field.name, names, location);
      layout.sources.push_back(column);
      layout.labels.push_back(fmt::format("column {}", column + 1) +
                              (field.name.empty() ? "" : " (" + field.name + ")"));
    }
    layout.dialect.trims = options_.trim.value_or(options_.quotes);
    if (const std::optional<char> separator = separator_within_list()) {
      layout.dialect.separator = *separator;
      layout.spreads_list = true;
    }
    layout.dialect = with_escape(layout.dialect, layout.columns);
    require_no_row_in(titles, layout);
    const FieldTexts texts = split_csv_rows(sample_, layout, fields_);
    layout.skips_comments =
        layout.columns > 1 && !options_.comment &&
        std::ranges::none_of(texts.rows, [](std::string_view row) { return row.starts_with('#'); });
    layout.parsing = parse_options_of(texts, fields_, layout.dialect, options_);
    return layout;
  }

  // Returns the row whose width most of the rows below it share. A title has few cells, and so is
  // not chosen.
  [[nodiscard]] std::vector<std::string> likely_header() const {
    std::vector<std::string> best;
    std::pair<std::size_t, std::size_t> most{0, 0};
    for (std::size_t start = 0, left = kMaxTitleLines; start < sample_.size() && left != 0;
         start = next_line(start)) {
      if (is_blank_line(start)) continue;
      if (left-- == kMaxTitleLines) best = read_at(start, text_.newline).cells;
      for (const char separator : separators_) {
        Tokenizer tokenizer(sample_.substr(start), dialect_with(separator));
        const std::size_t width = tokenizer.next_row() ? tokenizer.fields() : 0;
        const Candidate candidate = read_at(start, separator);
        if (candidate.cells.size() < 2 || 2 * candidate.cells.size() < width) continue;
        const CsvSample rest{sample_.substr(start), sample_of(width).ends_file, width};
        const std::pair score(
            fit_of(rest, with_escape(dialect_with(separator), width)).fitting_rows, width);
        // A few rows with a comma do not make a file of one column into one of two.
        const bool is_typical =
            start == 0 || (score.first > 1 && 2 * score.first >= lines_from(start));
        if (score <= most || !is_typical) continue;
        most = score;
        best = candidate.cells;
      }
    }
    return best;
  }

 private:
  [[nodiscard]] std::size_t lines_from(std::size_t start) const {
    return std::ranges::count(sample_.substr(start), text_.newline);
  }

  void drop_lacking(const std::function<bool(const Field&)>& has_column) {
    origins_.drop_lacking(record_, has_column);
    fields_ = origins_.held_among(record_);
  }

  void keep_only_named_columns() {
    const auto is_named = [&](const Field& field) {
      return find_column(field.name, options_.columns, "read_csv") != kNoColumn;
    };
    drop_lacking(is_named);
    const auto unnamed = std::ranges::find_if_not(fields_, is_named);
    if (unnamed != fields_.end())
      throw Error(fmt::format("read_csv: `columns` has no {}", in_quotes(unnamed->name)));
  }

  void skip(std::size_t bytes) {
    sample_.remove_prefix(bytes);
    text_.start = std::min(text_.start + bytes, file_.size);
  }

  [[nodiscard]] Dialect dialect_with(char separator) const {
    return {.separator = separator,
            .newline = text_.newline,
            .quotes = options_.quotes,
            .escape = options_.escape.value_or('"'),
            .comment = options_.comment.value_or('\0')};
  }

  [[nodiscard]] CsvSample sample_of(std::size_t width) const {
    return {sample_, text_.start + sample_.size() >= file_.size, width};
  }

  [[nodiscard]] Dialect with_escape(Dialect dialect, std::size_t width) const {
    if (!options_.escape) dialect.escape = sniff_escape(sample_of(width), dialect);
    return dialect;
  }

  [[nodiscard]] Candidate read_at(std::size_t start, char separator) const {
    Candidate candidate{dialect_with(separator), start, start};
    Tokenizer tokenizer(sample_.substr(start), candidate.dialect);
    if (!tokenizer.next_row()) return candidate;
    candidate.end += tokenizer.end_of_row();
    if (tokenizer.fields() > kMaxColumns) {
      candidate.fault = fmt::format("the row has more than the limit of {} columns", kMaxColumns);
    } else if (const std::optional<std::size_t> field = tokenizer.unclosed_field()) {
      candidate.fault = describe_unclosed(tokenizer, *field, candidate.dialect);
    }
    std::deque<std::string> owned;
    for (std::size_t i = 0; i < std::min(tokenizer.fields(), kMaxColumns); ++i) {
      candidate.cells.emplace_back(
          trim_blanks(tokenizer.text(i, owned).value_or(tokenizer.raw(i))));
    }
    if (candidate.cells.size() == 1 && separators_.size() > 1) {
      candidate.dialect.separator = text_.newline;
    }
    while (!candidate.cells.empty() && candidate.cells.back().empty()) candidate.cells.pop_back();
    return candidate;
  }

  [[nodiscard]] std::size_t next_line(std::size_t start) const {
    return sample_.find(text_.newline, start) + 1;
  }

  [[nodiscard]] bool is_blank_line(std::size_t start) const {
    return sample_[start] == options_.comment ||
           sample_.find_first_not_of(" \t\r" + separators_, start) >= next_line(start) - 1;
  }

  [[nodiscard]] static bool names_field(const Candidate& candidate, const Field& field) {
    const std::string loose = loose_name(field.name);
    return std::ranges::any_of(candidate.cells, [&](const std::string& cell) {
      return cell == field.name ||
             (!loose.empty() && cell.size() <= kMaxNameBytes && loose_name(cell) == loose);
    });
  }

  // The first line that names all the fields, or else the closest one. A title may name a field
  // too, so a line of one cell loses to a wider line just below it.
  [[nodiscard]] std::optional<Candidate> find_header() const {
    constexpr std::size_t kLinesAfterTitle = 4;
    std::optional<Candidate> best;
    const auto score = [](const Candidate& each) {
      return std::pair(each.named_fields, each.cells.size());
    };
    for (std::size_t start = 0, left = kMaxTitleLines; start < sample_.size() && left != 0;
         start = next_line(start)) {
      if (is_blank_line(start)) continue;
      --left;
      for (const char separator : separators_) {
        Candidate candidate = read_at(start, separator);
        candidate.named_fields = std::ranges::count_if(
            fields_, [&](const Field& field) { return names_field(candidate, field); });
        const bool may_tie = best && (best->start == start || best->named_fields == fields_.size());
        if (!best || candidate.named_fields > best->named_fields ||
            (may_tie && score(candidate) > score(*best))) {
          best = std::move(candidate);
        }
      }
      if (best && best->named_fields == fields_.size()) {
        left = best->cells.size() > 1 ? 0 : std::min(left, kLinesAfterTitle);
      }
    }
    if (!best && text_.start + sample_.size() < file_.size) {
      throw Error(file_.name + ": its first 256 KiB have no header");
    }
    return best;
  }

  [[noreturn]] void refuse_header(const Candidate& closest) const {
    std::vector<std::string> missing;
    for (const Field& field : fields_) {
      if (!names_field(closest, field)) missing.push_back(in_quotes(field.name));
    }
    const std::string_view line =
        sample_.substr(closest.start, next_line(closest.start) - 1 - closest.start);
    const char* advice = !is_utf8(line) || line.find('\0') != std::string_view::npos
                             ? "it is not UTF-8, so set the option `encoding`"
                         : closest.named_fields == 0
                             ? "if it is no header, set the option `header` or `columns`; if it "
                               "is, `separator` or `renamed`"
                             : "the option `renamed` binds a field to a column of another name";
    fail_at(file_, text_, text_.start + closest.start,
            fmt::format("the header {} has no column {}: {}", in_quotes(trim_blanks(line)),
                        fmt::join(missing, ", "), advice));
  }

  // The first row, split by the separator that gives most of the first rows this width.
  [[nodiscard]] std::optional<Candidate> find_first_row(std::size_t width) const {
    std::size_t start = 0;
    while (start < sample_.size() && is_blank_line(start)) start = next_line(start);
    if (start == sample_.size()) {
      // Rows without a value can be records, but none of them is a header.
      if (text_.start + start >= file_.size &&
          (needs_some_value(fields_) || options_.header == true)) {
        return std::nullopt;
      }
      if (options_.header != true) start = 0;
    }
    if (width == 1 && separators_.size() > 1) return read_at(start, text_.newline);

    std::vector<DialectFit> votes;
    for (const char separator : separators_) {
      votes.push_back(fit_of(sample_of(width), with_escape(dialect_with(separator), width)));
    }
    const auto most = std::ranges::max_element(votes);
    const char separator = separators_[most - votes.begin()];
    if (const auto rival = std::find(most + 1, votes.end(), *most);
        rival != votes.end() && most->fitting_rows != 0) {
      fail_at(file_, text_, text_.start + start,
              fmt::format("both {} and {} cut its rows into {} fields: set the option `separator`",
                          in_quotes({&separator, 1}),
                          in_quotes({&separators_[rival - votes.begin()], 1}), width));
    }
    Candidate candidate = read_at(start, separator);
    candidate.dialect.separator = separator;
    return candidate;
  }

  // A line above the header is no title if it has a number wherever the record needs one.
  void require_no_row_in(const TextSpan& titles, const CsvLayout& layout) const {
    const FieldTexts texts = split_csv_rows(titles.text, layout, fields_);
    for (std::size_t row = 0; row < texts.rows.size(); ++row) {
      std::size_t needed = 0;
      std::size_t found = 0;
      for (std::size_t i = 0; i < fields_.size(); ++i) {
        if (fields_[i].is_text() || fields_[i].is_optional() ||
            fields_[i].type.kind == ElementKind::kBool)
          continue;
        const std::string_view text = trim_blanks(texts.by_field[i][row]);
        ++needed;
        found += starts_like_number(text) ? 1 : 0;
      }
      if (needed == 0 || found != needed) continue;
      const std::string_view line = texts.rows[row];
      fail_at(
          file_, text_, titles.offset_of(line),
          fmt::format(
              "{} looks like a row, but the header comes after it: move the header up, or mark the "
              "line for the option `comment`",
              in_quotes(line)));
    }
  }

  // write_csv gives each number of a record that is just a list a column of its own.
  [[nodiscard]] std::optional<char> separator_within_list() const {
    const auto has = [&](char c) { return sample_.find(c) != std::string_view::npos; };
    if (fields_.size() != 1 || !fields_[0].is_list() || !fields_[0].name.empty() || has('[')) {
      return std::nullopt;
    }
    if (separators_.size() == 1) return separators_[0];
    for (const char separator : {';', '\t', '|', ','}) {
      if (has(separator) && (separator != ',' || !has(' '))) return separator;
    }
    return std::nullopt;
  }

  const InputFile& file_;
  std::span<const Field> record_;
  FieldOrigins origins_;
  std::vector<Field> fields_;  // those that the file holds

  const CsvOptions& options_;
  TextLayout text_;
  Buffer scratch_;
  std::string_view sample_;  // whole lines, from text_.start on
  std::string separators_;
};

}  // namespace

CsvLayout inspect_csv(const InputFile& file, std::span<const Field> fields,
                      const CsvOptions& options) {
  return CsvInspector(file, fields, options).inspect();
}

std::vector<std::string> first_csv_row(const InputFile& file) {
  const CsvOptions options;
  return CsvInspector(file, {}, options).likely_header();
}

}  // namespace hmr::detail
