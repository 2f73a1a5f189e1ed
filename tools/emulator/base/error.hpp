// How the emulator fails: with the code that CUDA would return, and a description that CUDA would
// not give. Every entry point catches an Error and keeps it for cudaGetErrorString.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include <driver_types.h>

namespace hmr::emulator {

struct Hex {
  std::uint64_t value;
};

// Part of a message. It owns nothing, so a check that might fail costs its function little code.
class Piece {
 public:
  Piece(const char* text) : text_(text) {}
  Piece(std::string_view text) : text_(text) {}
  Piece(const std::string& text) : text_(text) {}
  Piece(std::integral auto number) : number_(static_cast<std::int64_t>(number)), base_(10) {}
  Piece(Hex number) : text_("0x"), number_(static_cast<std::int64_t>(number.value)), base_(16) {}

  void append_to(std::string& text) const;

 private:
  std::string_view text_;
  std::int64_t number_ = 0;
  int base_ = 0;
};

using Message = std::initializer_list<Piece>;
std::string join(Message message);

struct Error {
  cudaError_t code;
  std::string detail;
};

[[noreturn]] void fail(cudaError_t code, Message detail);

}  // namespace hmr::emulator
