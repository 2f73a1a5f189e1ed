// One statement on its way to instructions. An opcode's function takes the modifiers and operands
// that it understands; whatever is left over is an error, so nothing is ever ignored by accident.
//
// A statement may become several instructions. Guards, negated predicates, special registers,
// rounding modes, .ftz and .sat are all steps of their own, and the handlers stay few and simple.
#pragma once

#include <initializer_list>
#include <span>

#include "isa/operation.hpp"
#include "link/function_builder.hpp"

namespace hmr::emulator {

using Words = std::initializer_list<std::string_view>;
using Slots = std::initializer_list<Slot>;

// A register and an offset from it.
struct Place {
  Space space;
  Slot base;
  std::int64_t offset;
};

class Lowering {
 public:
  Lowering(FunctionBuilder& builder, Statement statement);
  void finish() const;
  [[noreturn]] void reject(Message why) const;

  [[nodiscard]] FunctionBuilder& builder() const { return builder_; }
  [[nodiscard]] std::string_view opcode() const { return statement_.opcode; }
  [[nodiscard]] std::optional<std::size_t> used_bytes() const { return statement_.used_bytes; }
  [[nodiscard]] bool has(std::string_view modifier) const;
  bool accept(std::string_view modifier);
  void expect(std::string_view modifier);
  // The index of the one that is present; `choose` insists that one is.
  std::optional<std::size_t> accept_one_of(Words modifiers);
  std::size_t choose(Words modifiers);
  // Drops modifiers that change nothing here, such as cache hints.
  void ignore(Words modifiers);
  // Each takes the first that is left.
  Type type();
  Space space();

  [[nodiscard]] std::size_t operand_count() const { return statement_.operands.size(); }
  const Operand& operand(std::size_t index);
  // The `count` parts of a vector, or the operand itself if the count is one.
  std::span<const Operand> elements(std::size_t index, std::size_t count);
  // The guard becomes the caller's to apply.
  std::optional<Operand> take_guard() { return std::exchange(statement_.guard, std::nullopt); }

  // The type says how to read a literal.
  Slot read(const Operand& operand, Type type = kB64);
  Slot read(std::size_t index, Type type = kB64) { return read(operand(index), type); }
  Slot write(const Operand& operand);
  Slot write(std::size_t index) { return write(operand(index)); }
  // For `d|p`, where the second is optional.
  std::pair<Slot, Slot> write_pair(std::size_t index);
  Place place(std::size_t index, Space space);
  Slot constant(Word value) { return builder_.constant(value); }
  [[nodiscard]] Address window(Space space) const;

  std::size_t emit(Handler handler, Slots slots = {}, std::int64_t immediate = 0);
  void assign(Slot result, Operation operation, std::span<const Slot> operands);
  void assign(Slot result, Operation operation, Slots operands) {
    assign(result, operation, std::span(operands));
  }
  // Into a temporary.
  Slot apply(Operation operation, Slots operands);
  // The usual form: the first operand is the operation of the others.
  void compute(Operation operation, Type type = kB64);

 private:
  Symbol symbol(std::string_view name);

  FunctionBuilder& builder_;
  Statement statement_;
  std::size_t operands_used_ = 0;
};

}  // namespace hmr::emulator
