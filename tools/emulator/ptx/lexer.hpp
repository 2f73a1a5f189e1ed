// Cuts PTX into tokens, which are views of its text. A dot begins a token, so `ld.global.u32` is
// three of them, and `.reg.b32` reads as `.reg .b32` does.
#pragma once

#include <string_view>

#include "base/error.hpp"

namespace hmr::emulator {

class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text), start_(text.data()) { advance(); }

  // Empty at the end of the text.
  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] bool at_end() const { return token_.empty(); }
  [[nodiscard]] bool at_name() const;
  [[nodiscard]] bool at_number() const;
  [[nodiscard]] bool at_dot() const { return token_.starts_with('.'); }

  std::string_view take();
  std::string_view take_name();
  bool accept(std::string_view token);
  void expect(std::string_view token);

  // For the directives that no semicolon ends.
  void skip_line();
  void skip_past(std::string_view token);
  // From an opening brace to its partner, both included.
  std::string_view take_braces();

  // The text from the start of `first` to the end of the last token that was taken.
  [[nodiscard]] std::string_view since(std::string_view first) const {
    return {first.begin(), taken_end_};
  }

  // Throws, quoting the current line.
  [[noreturn]] void reject(Message why) const;

 private:
  void advance();

  std::string_view rest_;  // what follows the token
  std::string_view token_;
  const char* start_;
  const char* taken_end_ = nullptr;
};

// PTX on one line, for a message.
std::string quoted(std::string_view ptx);

}  // namespace hmr::emulator
