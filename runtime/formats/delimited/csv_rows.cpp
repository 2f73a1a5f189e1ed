// Splits the rows of a CSV file into the texts of a record's fields, once its layout is known.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/fault.hpp"
#include "formats/delimited/csv_layout.hpp"

namespace hmr::detail {
namespace {

class RowSplitter {
 public:
  RowSplitter(std::string_view rows, const CsvLayout& layout, std::span<const Field> fields)
      : rows_(rows),
        layout_(layout),
        fields_(fields),
        needs_value_(needs_some_value(fields)),
        tokenizer_(rows, layout.dialect),
        texts_(fields.size()) {}

  FieldTexts split() && {
    while (tokenizer_.next_row()) {
      if (texts_.rows.size() == 1) reserve();
      const std::string_view first = tokenizer_.raw(0);
      const bool is_plain =
          !first.empty() && std::isalnum(static_cast<unsigned char>(first[0])) != 0;
      if (!is_plain && is_skipped()) continue;
      if (tokenizer_.has_text_after_quotes() && refuse_unclosed_field()) continue;
      if (layout_.spreads_list) {
        add_list();
      } else if (tokenizer_.fields() == layout_.columns || has_only_blanks_beyond()) {
        add_fields();
      } else {
        refuse_width();
      }
    }
    return std::move(texts_);
  }

 private:
  // Makes room for all rows, if they are like the first.
  void reserve() {
    const std::size_t expected = rows_.size() / (texts_.rows[0].size() + 1) * 5 / 4;
    texts_.rows.reserve(expected);
    for (auto& texts : texts_.by_field) texts.reserve(expected);
  }

  // One word, such as #ff0000 or #N/A, may be a row that has been cut short.
  static bool is_comment_line(std::string_view line) {
    const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
    return line.starts_with('#') && (line.find(' ') != std::string_view::npos ||
                                     std::ranges::none_of(line, is_alphanumeric));
  }

  [[nodiscard]] bool is_skipped() const {
    if (tokenizer_.fields() == 1 && layout_.skips_comments && is_comment_line(tokenizer_.raw(0)))
      return true;
    if (!tokenizer_.is_blank_from(0, needs_value_)) return false;
    if (needs_value_ || tokenizer_.fields() < layout_.columns) return true;
    // In a file of one column, most tools write an absent value as an empty line.
    return tokenizer_.fields() == 1 && (fields_.empty() || !fields_[0].is_optional());
  }

  [[nodiscard]] bool has_only_blanks_beyond() const {
    return tokenizer_.fields() > layout_.columns && tokenizer_.is_blank_from(layout_.columns, true);
  }

  // This error is fatal, since skipping the row would drop all the rows within its quotes.
  [[gnu::noinline]] bool refuse_unclosed_field() {
    const std::optional<std::size_t> field = tokenizer_.unclosed_field();
    if (!field) return false;
    texts_.bad.push_back(
        {tokenizer_.row(), describe_unclosed(tokenizer_, *field, layout_.dialect), true});
    return true;
  }

  [[gnu::noinline]] void refuse_width() {
    const std::string_view row = tokenizer_.row();
    const bool may_be_escaped =
        layout_.dialect.quotes && row.find("\\\"") != std::string_view::npos;
    texts_.reject(
        row,
        fmt::format("expected {} fields, but {} has {}{}", layout_.columns, in_quotes(row),
                    tokenizer_.fields() > kMaxColumns ? fmt::format("more than {}", kMaxColumns)
                                                      : std::to_string(tokenizer_.fields()),
                    may_be_escaped ? advice_on_quotes(row, layout_.dialect) : ""));
  }

  [[gnu::always_inline]] void add_fields() {
    auto texts = texts_.by_field.begin();
    for (const std::size_t column : layout_.sources) {
      const std::optional<std::string_view> text = tokenizer_.text(column, texts_.owned);
      if (!text) return refuse_quotes(texts - texts_.by_field.begin());
      texts++->push_back(*text);
    }
    texts_.rows.push_back(tokenizer_.row());
  }

  [[gnu::noinline]] void refuse_quotes(std::size_t field) {
    const std::string_view written = tokenizer_.raw(layout_.sources[field]);
    texts_.reject(tokenizer_.row(),
                  fmt::format("{}: {} goes on after its closing quote{}", layout_.labels[field],
                              in_quotes(written), advice_on_quotes(written, layout_.dialect)));
  }

  [[gnu::noinline]] void add_list() {
    if (tokenizer_.fields() == 1) return add_fields();
    std::string list;
    for (std::size_t i = 0; !tokenizer_.is_blank_from(i, false); ++i) {
      const std::string_view item =
          trim_blanks(tokenizer_.text(i, texts_.owned).value_or(tokenizer_.raw(i)));
      if (item.empty() || item.find(' ') != std::string_view::npos) {
        return texts_.reject(tokenizer_.row(),
                             fmt::format("column {}: {} is not a number", i + 1, in_quotes(item)));
      }
      (list += item) += ' ';
    }
    texts_.by_field[0].push_back(list.empty() ? std::string_view()
                                              : texts_.owned.emplace_back(std::move(list)));
    texts_.rows.push_back(tokenizer_.row());
  }

  std::string_view rows_;
  const CsvLayout& layout_;
  std::span<const Field> fields_;
  bool needs_value_;
  Tokenizer tokenizer_;
  FieldTexts texts_;
};

}  // namespace

FieldTexts split_csv_rows(std::string_view rows, const CsvLayout& layout,
                          std::span<const Field> fields) {
  return RowSplitter(rows, layout, fields).split();
}

std::optional<PlainCsv> describe_plain_rows(const CsvLayout& layout, Schema schema,
                                            std::span<const Field> fields) {
  const Dialect& dialect = layout.dialect;
  const ParseOptions::Mark mark = layout.parsing.mark;
  if (layout.spreads_list || dialect.escape != '"' || dialect.tab_is_blank ||
      dialect.separator == ' ' || layout.sources.size() != fields.size()) {
    return std::nullopt;
  }
  PlainCsv format{schema,
                  {dialect.separator, dialect.comment, mark == ParseOptions::kComma ? ',' : '.',
                   dialect.quotes, dialect.trims, static_cast<std::uint32_t>(layout.columns)},
                  {},
                  0};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Field& field = fields[i];
    const ColumnType type = field.type;
    const bool has_point = mark == ParseOptions::kPoint || mark == ParseOptions::kLikelyPoint;
    const bool is_in_optional_struct =
        field.is_optional() &&
        (field.flags.size() > 1 || schema.columns[field.flags[0]].guarded > 1);
    if (field.is_list() || is_in_optional_struct || layout.sources[i] >= layout.columns ||
        (type.kind == ElementKind::kFloat && (!has_point || type.element_bytes > 8)) ||
        (type.logical_type == LogicalType::kDecimal && mark == ParseOptions::kUnknown)) {
      return std::nullopt;
    }
    format.fields.push_back({static_cast<std::uint32_t>(layout.sources[i]),
                             static_cast<std::uint32_t>(field.column), field.is_optional()});
  }
  std::ranges::sort(format.fields, {}, &PlainField::source);
  return format;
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

std::string describe_unclosed(const Tokenizer& tokenizer, std::size_t field, Dialect dialect) {
  const std::string_view written = tokenizer.raw(field);
  return fmt::format(
      "column {}: {} seems to leave its quote open, since the one that would close it, in a later "
      "line, has text after it{}",
      field + 1, in_quotes(trim_blanks(written.substr(0, written.find(dialect.newline)))),
      advice_on_quotes(written, dialect));
}

}  // namespace hmr::detail
