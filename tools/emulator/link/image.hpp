// A module as one device holds it: the addresses of its variables and functions. A variable is
// allocated and initialized when something first refers to it.
#pragma once

#include <map>

#include "machine/memory.hpp"
#include "ptx/module.hpp"

namespace hmr::emulator {

class Image {
 public:
  Image(const Module& module, Memory& memory, int device)
      : module_(module), memory_(memory), device_(device) {}

  [[nodiscard]] const Module& module() const { return module_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }

  // Of a .global or .const variable; either is also its generic address.
  Address address(const Variable& variable);
  Address address(const Routine& routine);

 private:
  void initialize(const Variable& variable, Address begin);
  std::uint64_t parse_value(Lexer& lexer, Type type);

  const Module& module_;
  Memory& memory_;
  int device_;
  std::map<const char*, Address> addresses_;  // by where the name is declared in the text
};

}  // namespace hmr::emulator
