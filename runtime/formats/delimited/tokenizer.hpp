// The tokenizer under every reader of delimited text: CSV, tables, LIBSVM and edge lists. It finds
// separators, newlines and quotes 64 bytes at a time. A quote opens only at the start of a field,
// perhaps after blanks, so the one in 5" disk is an ordinary character.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hmr::detail {

inline constexpr std::size_t kMaxColumns = std::size_t{1} << 20;

struct Dialect {
  char separator = ',';  // the newline, if there is only one column
  char newline = '\n';
  bool quotes = true;
  bool trims = false;
  char escape = '"';          // a doubled quote is one quote with any other escape too
  char comment = '\0';        // there is none if it is zero
  bool tab_is_blank = false;  // before a quote, as a space is
};

// Whether some whole lines end within quotes. That depends on whether they start within them.
struct QuoteEffect {
  bool from_outside = false;
  bool from_inside = true;

  [[nodiscard]] bool ends_inside(bool starts_inside) const {
    return starts_inside ? from_inside : from_outside;
  }
};

QuoteEffect quote_effect(std::string_view lines, Dialect dialect);
// For lines that start within quotes: where the next row starts, or npos.
std::size_t end_of_open_row(std::string_view lines, Dialect dialect);
// For lines that start with a row: where the row that they leave open starts, or else their size.
std::size_t bytes_of_whole_rows(std::string_view lines, Dialect dialect);

class Tokenizer {
 public:
  // `text` starts with a row, and is followed by kTextPadding readable bytes.
  Tokenizer(std::string_view text, Dialect dialect, std::size_t max_columns = kMaxColumns);

  // Starts again on another text.
  void reset(std::string_view text, char separator, char newline) {
    text_ = text;
    dialect_.separator = separator;
    dialect_.newline = newline;
    next_mark_ = found_marks_ = searched_ = fields_ = starts_[0] = 0;
  }

  // Goes to the next row. It returns false if no further row ends in the text.
  bool next_row();
  // After that, takes the rest of the text for a row that lacks its newline.
  void end_row() { starts_[++fields_] = text_.size() + 1; }

  // The current row, without its line end.
  [[nodiscard]] std::string_view row() const {
    return between(starts_[0], starts_[fields_] - 1, true);
  }
  // After the last row, it is where the rest of the text starts.
  [[nodiscard]] std::size_t start_of_row() const { return starts_[0]; }
  [[nodiscard]] std::size_t end_of_row() const { return starts_[fields_]; }
  // Past `max_columns` the count is not exact, and several fields are taken for one.
  [[nodiscard]] std::size_t fields() const { return fields_; }
  // Whether some field goes on after its closing quote.
  [[nodiscard]] bool has_text_after_quotes() const { return has_text_after_quotes_; }
  // The first such field that also spans lines. Its quote was probably left open, and then the
  // field holds the rows that follow.
  [[nodiscard]] std::optional<std::size_t> unclosed_field() const;
  // Whether the fields from `first` on hold only blanks, or perhaps "".
  [[nodiscard]] bool is_blank_from(std::size_t first, bool may_have_quotes) const;
  // The field as it is written.
  [[nodiscard]] std::string_view raw(std::size_t field) const {
    return between(starts_[field], starts_[field + 1] - 1, field + 1 == fields_);
  }
  // The field without its quotes, stored in `owned` if it had escapes. Its `data` is null if it is
  // empty and unquoted. There is no value if text follows the closing quote.
  [[nodiscard]] std::optional<std::string_view> text(std::size_t field,
                                                     std::deque<std::string>& owned) const {
    const std::string_view written = raw(field);
    if (written.empty()) return std::string_view();
    const bool is_plain = written[0] != '"' && written[0] != ' ' && written.back() != ' ';
    return is_plain ? written : unquoted(written, owned);
  }

 private:
  [[nodiscard]] std::string_view between(std::size_t begin, std::size_t end, bool ends_line) const {
    while (ends_line && end != begin && text_[end - 1] == '\r') --end;
    return {text_.data() + begin, end - begin};
  }
  [[nodiscard]] std::optional<std::string_view> unquoted(std::string_view written,
                                                         std::deque<std::string>& owned) const;
  // False at the end of the text.
  bool find_marks();
  void skip_to(std::size_t position);
  void skip_comments();
  void skip_quotes(std::size_t open);

  std::string_view text_;
  Dialect dialect_;
  std::size_t max_columns_;
  // Where the next separators, newlines and quotes are. They are found many at a time.
  std::vector<std::size_t> marks_;
  std::size_t next_mark_ = 0;
  std::size_t found_marks_ = 0;
  std::size_t searched_ = 0;
  std::vector<std::size_t> starts_{0, 0};  // of each field, and of the next row
  std::size_t fields_ = 0;
  bool has_quotes_ = false;
  bool has_text_after_quotes_ = false;
};

// Splits single lines, for the formats whose quotes never span lines.
class FieldSplitter {
 public:
  using Fields = std::vector<std::string_view>;

  // Returns the fields without their quotes and the blanks around them, and without the empty ones
  // at the end. A blank as `separator` stands for any run of blanks and tabs, and a tab for any run
  // of tabs. `line` must be followed by kTextPadding readable bytes. The next call reuses the
  // result.
  Fields& split(std::string_view line, char separator);

 private:
  static constexpr std::size_t kMaxFields = std::size_t{1} << 24;

  Tokenizer tokenizer_{{}, {.tab_is_blank = true}, kMaxFields};
  Fields fields_;
};

}  // namespace hmr::detail
