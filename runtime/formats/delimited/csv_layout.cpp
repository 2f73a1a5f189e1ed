#include "formats/delimited/csv_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/fault.hpp"
#include "formats/delimited/sniffer.hpp"
#include "formats/delimited/csv_rows.hpp"
#include "formats/delimited/numeric_rows.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kJudgedBytes = std::size_t{256} << 10;
constexpr std::size_t kMostTitleLines = 100;
constexpr std::size_t kLongestName = 4096;  // a longer cell is not compared loosely
constexpr std::string_view kSeparators = ",;\t|";

// One line, as one separator cuts it.
struct Reading {
  Dialect dialect;
  std::size_t start = 0;
  std::size_t end = 0;
  std::vector<std::string> cells{};  // without blank ones at the end
  std::size_t named_fields = 0;
  std::string fault{};  // why it cannot be a header
};

class Inspector {
 public:
  Inspector(const InputFile& file, std::span<const Field> fields, const CsvOptions& options)
      : file_(file), fields_(fields), options_(options), text_(inspect_text(file)) {
    if (options.quotes) text_.newline = newline_of(file.head(kJudgedBytes), text_.newline);
    sample_ =
        read_lines(file, text_, text_.start, text_.start + kJudgedBytes, scratch_, kMaxRowBytes)
            .text;
    separators_ = options.separator ? std::string(1, *options.separator) : std::string(kSeparators);
    // Excel's way to name the separator.
    if (const std::size_t end = sample_.find(text_.newline);
        sample_.starts_with("sep=") && end >= 5 && end <= 6) {
      if (!options.separator && sample_[4] != '"' && sample_[4] != '\0') separators_ = sample_[4];
      skip(end + 1);
    }
  }

  CsvLayout inspect() {
    const bool by_name = all_have_names(fields_);
    const bool has_columns = !options_.columns.empty();
    std::optional<Reading> first;
    if (by_name && options_.header.value_or(true) && !(has_columns && options_.header)) {
      first = find_header();
    }
    if (first && first->named_fields != fields_.size()) {
      if (!has_columns) refuse_header(*first);
      first.reset();
    }
    const bool goes_by_header = first.has_value();
    const bool has_header = options_.header.value_or(goes_by_header);
    const std::size_t width = has_columns ? options_.columns.size() : fields_.size();
    if (!first) first = find_first_row(width);
    if (!first)
      return {.text = {file_.size, text_.newline},
              .dialect = {},
              .parsing = {},
              .sources = {},
              .labels = {}};

    const std::string place = location_of(file_, text_, text_.start + first->start);
    if (has_header && !first->fault.empty()) throw Error(place + ": " + first->fault);
    const Lines titles{sample_.substr(0, goes_by_header ? first->start : 0), text_.start};
    if (has_header) skip(first->end);
    const std::vector<std::string>& names = goes_by_header ? first->cells : options_.columns;
    CsvLayout layout{text_, first->dialect, {}, goes_by_header ? names.size() : width, {}, {}};
    for (const Field& field : fields_) {
      const std::size_t column =
          names.empty() ? layout.sources.size() : find_column(field, names, place);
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
    const FieldTexts cells = split_fields_of_rows(sample_, layout, fields_);
    layout.skips_comments =
        layout.columns > 1 && !options_.comment &&
        std::ranges::none_of(cells.rows, [](std::string_view row) { return row.starts_with('#'); });
    layout.parsing = parse_options_of(cells, fields_, layout.dialect, options_);
    return layout;
  }

 private:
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
    if (!options_.escape) dialect.escape = escape_of(sample_of(width), dialect);
    return dialect;
  }

  [[nodiscard]] Reading read_at(std::size_t start, char separator) const {
    Reading reading{dialect_with(separator), start, start};
    Tokenizer scanner(sample_.substr(start), reading.dialect);
    if (!scanner.next_row()) return reading;
    reading.end += scanner.end_of_row();
    if (scanner.fields() > kMaxColumns) {
      reading.fault = fmt::format("the row has more than the limit of {} columns", kMaxColumns);
    } else if (const std::optional<std::size_t> field = scanner.unclosed_field()) {
      reading.fault = describe_unclosed(scanner, *field, reading.dialect);
    }
    std::deque<std::string> owned;
    for (std::size_t i = 0; i < std::min(scanner.fields(), kMaxColumns); ++i) {
      reading.cells.emplace_back(trim_blanks(scanner.text(i, owned).value_or(scanner.raw(i))));
    }
    if (reading.cells.size() == 1 && separators_.size() > 1) {
      reading.dialect.separator = text_.newline;
    }
    while (!reading.cells.empty() && reading.cells.back().empty()) reading.cells.pop_back();
    return reading;
  }

  [[nodiscard]] std::size_t next_line(std::size_t start) const {
    return sample_.find(text_.newline, start) + 1;
  }

  [[nodiscard]] bool is_blank_line(std::size_t start) const {
    return sample_[start] == options_.comment ||
           sample_.find_first_not_of(" \t\r" + separators_, start) >= next_line(start) - 1;
  }

  [[nodiscard]] static bool names_field(const Reading& reading, const Field& field) {
    const std::string loose = loose_name(field.name);
    return std::ranges::any_of(reading.cells, [&](const std::string& cell) {
      return cell == field.name ||
             (!loose.empty() && cell.size() <= kLongestName && loose_name(cell) == loose);
    });
  }

  // The first line that names all the fields, or else the closest. A title may name one, so a line
  // of one cell gives way.
  [[nodiscard]] std::optional<Reading> find_header() const {
    constexpr std::size_t kLinesAfterTitle = 4;
    std::optional<Reading> best;
    const auto merit = [](const Reading& each) {
      return std::pair(each.named_fields, each.cells.size());
    };
    for (std::size_t start = 0, left = kMostTitleLines; start < sample_.size() && left != 0;
         start = next_line(start)) {
      if (is_blank_line(start)) continue;
      --left;
      for (const char separator : separators_) {
        Reading reading = read_at(start, separator);
        reading.named_fields = std::ranges::count_if(
            fields_, [&](const Field& field) { return names_field(reading, field); });
        const bool may_tie = best && (best->start == start || best->named_fields == fields_.size());
        if (!best || reading.named_fields > best->named_fields ||
            (may_tie && merit(reading) > merit(*best))) {
          best = std::move(reading);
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

  [[noreturn]] void refuse_header(const Reading& closest) const {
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
    throw Error(fmt::format("{}: the header {} has no column {}: {}",
                            location_of(file_, text_, text_.start + closest.start),
                            in_quotes(trim_blanks(line)), fmt::join(missing, ", "), advice));
  }

  // With the separator that gives most of the first rows this width.
  [[nodiscard]] std::optional<Reading> find_first_row(std::size_t width) const {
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
      throw Error(
          fmt::format("{}: both {} and {} cut its rows into {} fields: set the option `separator`",
                      location_of(file_, text_, text_.start + start), in_quotes({&separator, 1}),
                      in_quotes({&separators_[rival - votes.begin()], 1}), width));
    }
    Reading reading = read_at(start, separator);
    reading.dialect.separator = separator;
    return reading;
  }

  // A line above the header is no title if it has a number wherever the record needs one.
  void require_no_row_in(const Lines& titles, const CsvLayout& layout) const {
    const FieldTexts cells = split_fields_of_rows(titles.text, layout, fields_);
    for (std::size_t row = 0; row < cells.rows.size(); ++row) {
      std::size_t needed = 0;
      std::size_t found = 0;
      for (std::size_t i = 0; i < fields_.size(); ++i) {
        if (fields_[i].is_text() || fields_[i].is_optional() ||
            fields_[i].type.kind == ElementKind::kBool)
          continue;
        const std::string_view text = trim_blanks(cells.by_field[i][row]);
        ++needed;
        found += starts_like_number(text) ? 1 : 0;
      }
      if (needed == 0 || found != needed) continue;
      const std::string_view line = cells.rows[row];
      throw Error(fmt::format(
          "{}: {} looks like a row, but the header comes after it: move the header up, or mark the "
          "line for the option `comment`",
          location_of(file_, text_, titles.offset + (line.begin() - titles.text.begin())),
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
  std::span<const Field> fields_;
  const CsvOptions& options_;
  TextLayout text_;
  Buffer scratch_;
  std::string_view sample_;  // whole lines, from text_.start on
  std::string separators_;
};

}  // namespace

void check_options(const CsvOptions& options, std::span<const Field> fields) {
  const auto require = [](bool holds, const char* why) {
    if (!holds) throw Error(fmt::format("read_csv: {}", why));
  };
  require(std::string_view("\"\r\n\0", 4).find(options.separator.value_or(',')) ==
              std::string_view::npos,
          "`separator` cannot be a quote, a line end or a zero");
  require(options.decimal_mark.value_or('.') == '.' || options.decimal_mark == ',',
          "`decimal_mark` must be '.' or ','");
  const auto is_free = [&](char c) {
    return c != options.separator &&
           std::string_view("\r\n\0", 3).find(c) == std::string_view::npos;
  };
  require(!options.escape || is_free(*options.escape),
          "`escape` cannot be the separator, a line end or a zero");
  require(!options.comment || (is_free(*options.comment) && options.comment != '"'),
          "`comment` cannot be the separator, a quote, a line end or a zero");
  check_first_year("read_csv", options.first_year);
  if (options.columns.empty()) return;
  require(all_have_names(fields), "`columns` is for a struct, whose fields have names");
  for (const Field& field : fields) {
    if (find_column(field, options.columns, "read_csv") != kNoColumn) continue;
    throw Error(fmt::format("read_csv: `columns` has no {}", in_quotes(field.name)));
  }
}

CsvLayout inspect_csv(const InputFile& file, std::span<const Field> fields,
                      const CsvOptions& options) {
  return Inspector(file, fields, options).inspect();
}

}  // namespace hmr::detail
