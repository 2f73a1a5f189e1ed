#include "formats/delimited/tokenizer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <hmr/abi/kernel.hpp>

#include "formats/byte_masks.hpp"
#include "formats/parse_values.hpp"
#include "formats/text_source.hpp"

namespace hmr::detail {
namespace {

constexpr auto kNever = std::string_view::npos;
constexpr std::size_t kMarksAtATime = 1024;

bool starts_field(std::string_view text, std::size_t at, Dialect dialect) {
  const auto is_blank = [&](char c) {
    return (c == ' ' || (c == '\t' && dialect.tab_is_blank)) && c != dialect.separator &&
           c != dialect.newline;
  };
  while (at != 0 && is_blank(text[at - 1])) --at;
  return at == 0 || text[at - 1] == dialect.separator || text[at - 1] == dialect.newline;
}

// Whether an odd number of escapes lies right before `at`, and after `begin`.
bool is_escaped(std::string_view text, std::size_t begin, std::size_t at, char escape) {
  std::size_t first = at;
  while (first != begin && text[first - 1] == escape) --first;
  return (at - first) % 2 != 0;
}

// The position just after the quote that closes the quotes around `at`, or kNever.
std::size_t after_quotes(std::string_view text, std::size_t at, Dialect dialect) {
  for (std::size_t quote = 0; (quote = text.find('"', at)) != kNever;) {
    if (dialect.escape != '"' && is_escaped(text, at, quote, dialect.escape)) {
      at = quote + 1;
    } else if (quote + 1 == text.size() || text[quote + 1] != '"') {
      return quote + 1;
    } else {
      at = quote + 2;
    }
  }
  return kNever;
}

// For `at` outside quotes: the position just after the next quoted text, kNever if that is not
// closed, or the end if there is none.
std::size_t after_next_quotes(std::string_view text, std::size_t at, Dialect dialect) {
  const auto find_next = [&] {
    if (dialect.comment == '\0') return text.find('"', at);
    return text.find_first_of(std::string{'"', dialect.comment}, at);
  };
  for (; (at = find_next()) != kNever; ++at) {
    if (text[at] == '"') {
      if (starts_field(text, at, dialect)) return after_quotes(text, at + 1, dialect);
    } else if (at == 0 || text[at - 1] == dialect.newline) {
      at = std::min(text.find(dialect.newline, at), text.size());
    }
  }
  return text.size();
}

}  // namespace

// Scans from both possible starting states. They usually reach the same position soon, after which
// one scan serves both.
QuoteEffect quote_effect(std::string_view lines, Dialect dialect) {
  if (lines.find('"') == kNever) return {};
  std::size_t from_outside = 0;
  std::size_t from_inside = after_quotes(lines, 0, dialect);
  while (std::min(from_outside, from_inside) < lines.size()) {
    const std::size_t behind = std::min(from_outside, from_inside);
    const std::size_t next = after_next_quotes(lines, behind, dialect);
    if (from_outside == behind) from_outside = next;
    if (from_inside == behind) from_inside = next;
  }
  return {from_outside == kNever, from_inside == kNever};
}

std::size_t end_of_open_row(std::string_view lines, Dialect dialect) {
  for (std::size_t at = after_quotes(lines, 0, dialect); at < lines.size();) {
    if (lines[at] == dialect.newline) return at + 1;
    at = lines[at] == '"' && starts_field(lines, at, dialect) ? after_quotes(lines, at + 1, dialect)
                                                              : at + 1;
  }
  return kNever;
}

std::size_t bytes_of_whole_rows(std::string_view lines, Dialect dialect) {
  Tokenizer tokenizer(lines, dialect);
  while (tokenizer.next_row()) {
  }
  return tokenizer.start_of_row();
}

Tokenizer::Tokenizer(std::string_view text, Dialect dialect, std::size_t max_columns)
    : text_(text),
      dialect_(dialect),
      max_columns_(max_columns),
      marks_(kMarksAtATime + kMaskBytes) {}

bool Tokenizer::find_marks() {
  constexpr int kUsual = 8;  // marks that are stored at once, wanted or not, to spare the branches
  const char quote = dialect_.quotes ? '"' : dialect_.newline;
  std::size_t* const marks = marks_.data();
  std::size_t found = 0;
  std::size_t at = searched_;
  for (; at < text_.size() && found + kUsual <= kMarksAtATime; at += kMaskBytes) {
    std::uint64_t bits = matches_in(text_.data() + at, dialect_.separator, dialect_.newline, quote);
    if (text_.size() - at < kMaskBytes) bits &= (std::uint64_t{1} << (text_.size() - at)) - 1;
    while (bits != 0) {
#pragma GCC unroll 8
      for (int i = 0; i < kUsual; ++i) {
        marks[found] = at + __builtin_ctzll(bits | std::uint64_t{1} << 63);
        found += bits != 0 ? 1 : 0;
        bits &= bits - 1;
      }
    }
  }
  searched_ = at;
  next_mark_ = 0;
  found_marks_ = found;
  return found != 0;
}

void Tokenizer::skip_to(std::size_t position) {
  while (next_mark_ != found_marks_ && marks_[next_mark_] < position) ++next_mark_;
  searched_ = std::max(searched_, position);
}

void Tokenizer::skip_comments() {
  std::size_t& start = starts_[0];
  while (start < text_.size() && text_[start] == dialect_.comment) {
    start = std::min(text_.find(dialect_.newline, start), text_.size() - 1) + 1;
  }
  skip_to(start);
}

void Tokenizer::skip_quotes(std::size_t open) {
  has_quotes_ = true;
  std::size_t at = after_quotes(text_, open + 1, dialect_);
  skip_to(at);
  for (; at < text_.size() && text_[at] != dialect_.separator && text_[at] != dialect_.newline;
       ++at) {
    if (text_[at] == ' ' || text_[at] == '\t' || text_[at] == '\r') continue;
    has_text_after_quotes_ = true;
    return;
  }
}

bool Tokenizer::next_row() {
  starts_[0] = starts_[fields_];
  fields_ = 0;
  has_quotes_ = false;
  has_text_after_quotes_ = false;
  if (dialect_.comment != '\0') skip_comments();
  while (next_mark_ != found_marks_ || find_marks()) {
    if (starts_.size() <= fields_ + marks_.size()) {
      fields_ = std::min(fields_, max_columns_ + 1);
      starts_.resize(std::max(starts_.size(), 2 * (fields_ + marks_.size())));
    }
    // These are locals, so that the compiler knows that no store in the loop changes them.
    const char* const text = text_.data();
    const std::size_t* mark = &marks_[next_mark_];
    const std::size_t* const end = marks_.data() + found_marks_;
    std::size_t* start = &starts_[fields_];
    const char separator = dialect_.separator == dialect_.newline ? '\0' : dialect_.separator;
    for (; mark != end && text[*mark] == separator; ++mark) *++start = *mark + 1;
    fields_ = start - starts_.data();
    next_mark_ = mark - marks_.data();
    if (mark == end) continue;

    ++next_mark_;
    if (text[*mark] == dialect_.newline) {
      starts_[++fields_] = *mark + 1;
      return true;
    }
    if (starts_field(text_, *mark, dialect_)) skip_quotes(*mark);
  }
  return false;
}

std::optional<std::size_t> Tokenizer::unclosed_field() const {
  std::deque<std::string> owned;
  for (std::size_t field = 0; field < fields_; ++field) {
    if (raw(field).find(dialect_.newline) != kNever && !text(field, owned)) return field;
  }
  return std::nullopt;
}

bool Tokenizer::is_blank_from(std::size_t first, bool may_have_quotes) const {
  for (std::size_t field = first; field < fields_; ++field) {
    const std::string_view text = trim_blanks(raw(field));
    if (!text.empty() && !(may_have_quotes && text == "\"\"")) return false;
  }
  return true;
}

std::optional<std::string_view> Tokenizer::unquoted(std::string_view written,
                                                    std::deque<std::string>& owned) const {
  const std::size_t open = written.find_first_not_of(' ');
  if (open == kNever) return dialect_.trims ? std::string_view() : written;
  if (!has_quotes_ || written[open] != '"') {
    return dialect_.trims ? written.substr(open, written.find_last_not_of(' ') + 1 - open)
                          : written;
  }
  const std::size_t close = after_quotes(written, open + 1, dialect_);
  if (close == kNever || written.find_first_not_of(" \t", close) != kNever) return std::nullopt;
  const std::string_view inner = written.substr(open + 1, close - open - 2);
  if (inner.find('"') == kNever &&
      (dialect_.escape == '"' || inner.find(dialect_.escape) == kNever)) {
    return inner;
  }
  // An escape before anything but a quote or itself is a character like any other.
  std::string& single = owned.emplace_back();
  for (std::size_t at = 0; at < inner.size(); ++at) {
    const bool escapes = (inner[at] == '"' || inner[at] == dialect_.escape) &&
                         at + 1 < inner.size() &&
                         (inner[at + 1] == '"' || inner[at + 1] == inner[at]);
    at += escapes ? 1 : 0;
    single += inner[at];
  }
  return single;
}

FieldSplitter::Fields& FieldSplitter::split(std::string_view line, char separator) {
  fields_.clear();
  const bool merges_separators = separator == ' ' || separator == '\t';
  // A single line has no newline. So if blanks separate the fields, a tab is given to the tokenizer
  // as its newline, and the fields of the resulting "rows" are joined.
  tokenizer_.reset(line, separator, separator == ' ' ? '\t' : '\n');
  for (bool has_more = true; has_more;) {
    has_more = tokenizer_.next_row();
    if (!has_more) tokenizer_.end_row();
    if (fields_.size() + tokenizer_.fields() > kMaxFields) {
      throw InvalidRow(fmt::format("the row has more than the limit of {} columns", kMaxFields));
    }
    for (std::size_t i = 0; i < tokenizer_.fields(); ++i) {
      const std::string_view field = trim_blanks(tokenizer_.raw(i));
      if (field.empty() && merges_separators) continue;
      const bool is_quoted = field.size() > 1 && field.front() == '"' && field.back() == '"';
      fields_.push_back(is_quoted ? trim_blanks(field.substr(1, field.size() - 2)) : field);
    }
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
  return fields_;
}

}  // namespace hmr::detail
