#include "formats/delimited/csv_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/fault.hpp"
#include "formats/date_order.hpp"

namespace hmr::detail {
namespace {

class RowSplitter {
 public:
  RowSplitter(std::string_view rows, const CsvLayout& layout, std::span<const Field> fields)
      : rows_(rows),
        layout_(layout),
        fields_(fields),
        needs_value_(needs_some_value(fields)),
        scanner_(rows, layout.dialect),
        cells_(fields.size()) {}

  FieldTexts cut() && {
    while (scanner_.next_row()) {
      if (cells_.rows.size() == 1) reserve();
      const std::string_view first = scanner_.raw(0);
      const bool is_plain =
          !first.empty() && std::isalnum(static_cast<unsigned char>(first[0])) != 0;
      if (!is_plain && is_skipped()) continue;
      if (scanner_.has_text_after_quotes() && refuse_unclosed_field()) continue;
      if (layout_.spreads_list) {
        add_list();
      } else if (scanner_.fields() == layout_.columns || has_only_blanks_beyond()) {
        add_fields();
      } else {
        refuse_width();
      }
    }
    return std::move(cells_);
  }

 private:
  // Makes room for all rows, if they are like the first.
  void reserve() {
    const std::size_t expected = rows_.size() / (cells_.rows[0].size() + 1) * 5 / 4;
    cells_.rows.reserve(expected);
    for (auto& texts : cells_.by_field) texts.reserve(expected);
  }

  // One word, such as #ff0000 or #N/A, may be a row that has been cut short.
  static bool is_comment_line(std::string_view line) {
    const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
    return line.starts_with('#') && (line.find(' ') != std::string_view::npos ||
                                     std::ranges::none_of(line, is_alphanumeric));
  }

  [[nodiscard]] bool is_skipped() const {
    if (scanner_.fields() == 1 && layout_.skips_comments && is_comment_line(scanner_.raw(0))) return true;
    if (!scanner_.is_blank_from(0, needs_value_)) return false;
    if (needs_value_ || scanner_.fields() < layout_.columns) return true;
    // A lone text that is absent is written as a blank, since an empty line would be skipped.
    const bool is_absent_text =
        fields_[0].is_text() && fields_[0].is_optional() && !scanner_.row().empty();
    return scanner_.fields() == 1 && !is_absent_text;
  }

  [[nodiscard]] bool has_only_blanks_beyond() const {
    return scanner_.fields() > layout_.columns && scanner_.is_blank_from(layout_.columns, true);
  }

  // To skip such a row would drop all the rows that its quotes have taken in.
  [[gnu::noinline]] bool refuse_unclosed_field() {
    const std::optional<std::size_t> field = scanner_.unclosed_field();
    if (!field) return false;
    cells_.bad.push_back(
        {scanner_.row(), describe_unclosed(scanner_, *field, layout_.dialect), true});
    return true;
  }

  [[gnu::noinline]] void refuse_width() {
    const std::string_view row = scanner_.row();
    const bool may_be_escaped =
        layout_.dialect.quotes && row.find("\\\"") != std::string_view::npos;
    cells_.reject(
        row,
        fmt::format("expected {} fields, but {} has {}{}", layout_.columns, in_quotes(row),
                    scanner_.fields() > kMaxColumns ? fmt::format("more than {}", kMaxColumns)
                                                     : std::to_string(scanner_.fields()),
                    may_be_escaped ? advice_on_quotes(row, layout_.dialect) : ""));
  }

  [[gnu::always_inline]] void add_fields() {
    auto texts = cells_.by_field.begin();
    for (const std::size_t column : layout_.sources) {
      const std::optional<std::string_view> text = scanner_.text(column, cells_.owned);
      if (!text) return refuse_quotes(texts - cells_.by_field.begin());
      texts++->push_back(*text);
    }
    cells_.rows.push_back(scanner_.row());
  }

  [[gnu::noinline]] void refuse_quotes(std::size_t field) {
    const std::string_view written = scanner_.raw(layout_.sources[field]);
    cells_.reject(scanner_.row(),
                  fmt::format("{}: {} goes on after its closing quote{}", layout_.labels[field],
                              in_quotes(written), advice_on_quotes(written, layout_.dialect)));
  }

  [[gnu::noinline]] void add_list() {
    if (scanner_.fields() == 1) return add_fields();
    std::string list;
    for (std::size_t i = 0; !scanner_.is_blank_from(i, false); ++i) {
      const std::string_view item =
          trim_blanks(scanner_.text(i, cells_.owned).value_or(scanner_.raw(i)));
      if (item.empty() || item.find(' ') != std::string_view::npos) {
        return cells_.reject(scanner_.row(),
                             fmt::format("column {}: {} is not a number", i + 1, in_quotes(item)));
      }
      (list += item) += ' ';
    }
    cells_.by_field[0].push_back(list.empty() ? std::string_view()
                                              : cells_.owned.emplace_back(std::move(list)));
    cells_.rows.push_back(scanner_.row());
  }

  std::string_view rows_;
  const CsvLayout& layout_;
  std::span<const Field> fields_;
  bool needs_value_;
  Tokenizer scanner_;
  FieldTexts cells_;
};

}  // namespace

FieldTexts split_fields_of_rows(std::string_view rows, const CsvLayout& layout, std::span<const Field> fields) {
  return RowSplitter(rows, layout, fields).cut();
}

std::optional<DateOrder> find_date_order(const InputFile& file, const CsvLayout& layout,
                                         std::span<const Field> fields) {
  Buffer scratch;
  std::uint64_t stride = kDateSearchBytes;
  for (std::uint64_t begin = layout.text.start; begin < file.size;) {
    const std::string_view lines =
        read_lines(file, layout.text, begin, begin + stride, scratch, kMaxRowBytes).text;
    if (const auto order = first_date_order(split_fields_of_rows(lines, layout, fields), fields)) return order;
    const std::size_t whole = bytes_of_whole_rows(lines, layout.dialect);
    // A quote that stays open is an error of the split that holds it.
    if (whole == 0 && (stride > kMaxRowBytes || begin + stride >= file.size)) break;
    stride = whole == 0 ? 2 * stride : kDateSearchBytes;
    begin += whole;
  }
  return std::nullopt;
}

std::string advice_on_quotes(std::string_view text, Dialect dialect) {
  if (dialect.escape != '"') {
    return fmt::format(
        ": if {} does not escape quotes in this file, set the option `escape` to a quote",
        in_quotes({&dialect.escape, 1}));
  }
  if (text.find("\\\"") != std::string_view::npos) {
    return ": if backslashes escape quotes in this file, set the option `escape` to a backslash";
  }
  return ": close each quote and double those within it, or unset the option `quotes`";
}

std::string describe_unclosed(const Tokenizer& scanner, std::size_t field, Dialect dialect) {
  const std::string_view written = scanner.raw(field);
  return fmt::format(
      "column {}: {} seems to leave its quote open, since the one that would close it, in a later "
      "line, has text after it{}",
      field + 1, in_quotes(trim_blanks(written.substr(0, written.find(dialect.newline)))),
      advice_on_quotes(written, dialect));
}

}  // namespace hmr::detail
