// The instruction set, by family. Each family is a file, which ends with its table.
#pragma once

#include <span>

#include "isa/lowering.hpp"

namespace hmr::emulator {

struct Opcode {
  std::string_view name;
  void (*lower)(Lowering&);
};

using Opcodes = std::span<const Opcode>;

Opcodes integer_opcodes();
Opcodes float_opcodes();  // several have the names of integer ones
Opcodes bit_opcodes();
Opcodes compare_opcodes();
Opcodes convert_opcodes();
Opcodes load_store_opcodes();
Opcodes atomic_opcodes();
Opcodes async_copy_opcodes();
Opcodes collective_opcodes();
Opcodes control_opcodes();

// Fills a word from an integer of that type, with its sign or with zeros.
Operation extension(Type type);

// Drops .relaxed, .gpu and the like: memory here is sequentially consistent. Returns whether there
// was one, which marks an access that may be polling.
bool accept_memory_order(Lowering& in);

// A jump that is taken unless the guard holds. Returns its index, to be aimed.
std::size_t emit_skip(Lowering& in, const Operand& guard);

}  // namespace hmr::emulator
