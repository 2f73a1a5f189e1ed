#include "ptx/lexer.hpp"

#include <algorithm>

namespace hmr::emulator {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool continues_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

std::size_t end_of(std::string_view text, std::string_view closer, std::size_t from) {
  const std::size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

std::size_t comment_length(std::string_view text) {
  if (text.starts_with("//")) return end_of(text, "\n", 2);
  if (text.starts_with("/*")) return end_of(text, "*/", 2);
  return 0;
}

std::size_t number_length(std::string_view text) {
  const bool decimal = text.size() < 2 || text[0] != '0' || !is_letter(text[1]);
  std::size_t n = 1;
  for (; n < text.size(); ++n) {
    const bool after_exponent = decimal && (text[n - 1] == 'e' || text[n - 1] == 'E');
    const bool sign = text[n] == '+' || text[n] == '-';
    if (!continues_name(text[n]) && text[n] != '.' && !(sign && after_exponent)) break;
  }
  return n;
}

std::size_t token_length(std::string_view text) {
  if (text.empty()) return 0;
  const char first = text[0];
  if (first == '"') return end_of(text, "\"", 1);
  if (is_digit(first)) return number_length(text);
  if (!continues_name(first) && first != '.' && first != '%') return 1;
  for (std::size_t n = 1;; n += 2) {
    while (n < text.size() && continues_name(text[n])) ++n;
    if (first != '.' || !text.substr(n).starts_with("::")) return n;
  }
}

}  // namespace

void Lexer::advance() {
  while (!rest_.empty()) {
    const std::size_t gap = is_blank(rest_[0]) ? 1 : comment_length(rest_);
    if (gap == 0) break;
    rest_.remove_prefix(gap);
  }
  token_ = rest_.substr(0, token_length(rest_));
  rest_.remove_prefix(token_.size());
}

bool Lexer::at_number() const { return !at_end() && is_digit(token_[0]); }

bool Lexer::at_name() const {
  return !at_end() && !at_number() && (continues_name(token_[0]) || token_[0] == '%');
}

std::string_view Lexer::take() {
  if (at_end()) reject({"the text ends too soon"});
  const std::string_view token = token_;
  taken_end_ = token.end();
  advance();
  return token;
}

std::string_view Lexer::take_name() {
  if (!at_name()) reject({"expected a name, not '", token_, "'"});
  return take();
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) reject({"expected '", token, "', not '", token_, "'"});
}

void Lexer::skip_line() {
  rest_.remove_prefix(end_of(rest_, "\n", 0));
  advance();
}

void Lexer::skip_past(std::string_view token) {
  while (!accept(token)) take();
}

// Most of a module is bodies that are never run, so this looks at characters and makes no tokens.
std::string_view Lexer::take_braces() {
  if (token_ != "{") expect("{");
  std::size_t n = 0;
  for (int depth = 1; depth > 0; ++n) {
    if (n >= rest_.size()) reject({"this brace is never closed"});
    switch (rest_[n]) {
      case '{': ++depth; break;
      case '}': --depth; break;
      case '"': n = end_of(rest_, "\"", n + 1) - 1; break;
      case '/': n += std::max<std::size_t>(comment_length(rest_.substr(n)), 1) - 1; break;
      default: break;
    }
  }
  token_ = {token_.begin(), token_.end() + n};
  rest_.remove_prefix(n);
  return take();
}

void Lexer::reject(Message why) const {
  const std::string_view before(start_, token_.begin());
  const char* line_start = start_ + (before.rfind('\n') + 1);
  const std::string_view line(line_start, rest_.data() + end_of(rest_, "\n", 0));
  fail(cudaErrorInvalidPtx, {join(why), ", at ", quoted(line)});
}

std::string quoted(std::string_view ptx) {
  constexpr std::size_t kLongest = 200;
  std::string text = "`";
  bool gap = false;
  for (const char c : ptx.substr(0, kLongest)) {
    if (!is_blank(c)) {
      if (gap) text += ' ';
      text += c;
    }
    gap = is_blank(c) && text.size() > 1;
  }
  return text + (ptx.size() > kLongest ? "...`" : "`");
}

}  // namespace hmr::emulator
