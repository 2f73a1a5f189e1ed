#include "base/error.hpp"

#include <charconv>

namespace hmr::emulator {

void Piece::append_to(std::string& text) const {
  text += text_;
  if (base_ == 0) return;
  char digits[24];
  char* const limit = std::end(digits);
  text.append(digits,
              base_ == 10
                  ? std::to_chars(digits, limit, number_).ptr
                  : std::to_chars(digits, limit, static_cast<std::uint64_t>(number_), 16).ptr);
}

std::string join(Message message) {
  std::string text;
  for (const Piece& piece : message) piece.append_to(text);
  return text;
}

void fail(cudaError_t code, Message detail) { throw Error{code, join(detail)}; }

}  // namespace hmr::emulator
