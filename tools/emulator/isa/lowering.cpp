#include "isa/lowering.hpp"

#include <algorithm>

#include "isa/special_registers.hpp"

namespace hmr::emulator {

Lowering::Lowering(FunctionBuilder& builder, Statement statement)
    : builder_(builder), statement_(std::move(statement)) {
  builder_.begin_statement(statement_.text);
}

void Lowering::finish() const {
  if (!statement_.modifiers.empty()) {
    reject({"unknown modifier '", statement_.modifiers[0], "' of '", opcode(), "'"});
  }
  if (operands_used_ < operand_count()) reject({"too many operands"});
}

void Lowering::reject(Message why) const {
  fail(cudaErrorInvalidPtx, {join(why), ", at ", quoted(statement_.text)});
}

bool Lowering::has(std::string_view modifier) const {
  return std::count(statement_.modifiers.begin(), statement_.modifiers.end(), modifier) != 0;
}

bool Lowering::accept(std::string_view modifier) {
  return std::erase(statement_.modifiers, modifier) != 0;
}

void Lowering::expect(std::string_view modifier) { choose({modifier}); }

std::optional<std::size_t> Lowering::accept_one_of(Words modifiers) {
  for (const std::string_view& modifier : modifiers) {
    if (accept(modifier)) return &modifier - modifiers.begin();
  }
  return std::nullopt;
}

std::size_t Lowering::choose(Words modifiers) {
  if (const auto index = accept_one_of(modifiers)) return *index;
  std::string wanted;
  for (const std::string_view modifier : modifiers) wanted += join({" ", modifier});
  reject({"unknown form of '", opcode(), "', which needs one of", wanted});
}

void Lowering::ignore(Words modifiers) {
  for (const std::string_view modifier : modifiers) accept(modifier);
}

Type Lowering::type() {
  std::vector<std::string_view>& modifiers = statement_.modifiers;
  for (auto modifier = modifiers.begin(); modifier != modifiers.end(); ++modifier) {
    if (const std::optional<Type> type = type_named(*modifier)) {
      modifiers.erase(modifier);
      return *type;
    }
  }
  if (modifiers.empty()) reject({"'", opcode(), "' lacks a type"});
  reject({"unknown type '", modifiers.back(), "' for '", opcode(), "'"});
}

Space Lowering::space() {
  std::vector<std::string_view>& modifiers = statement_.modifiers;
  for (auto modifier = modifiers.begin(); modifier != modifiers.end(); ++modifier) {
    const std::optional<Space> space = space_named(*modifier);
    if (space && space != Space::kRegister) {
      modifiers.erase(modifier);
      return *space;
    }
  }
  return Space::kGeneric;
}

const Operand& Lowering::operand(std::size_t index) {
  if (index >= operand_count()) reject({"too few operands"});
  operands_used_ = std::max(operands_used_, index + 1);
  return statement_.operands[index];
}

std::span<const Operand> Lowering::elements(std::size_t index, std::size_t count) {
  const Operand& whole = operand(index);
  const std::span<const Operand> parts =
      whole.kind == Operand::kVector ? std::span(whole.elements) : std::span(&whole, 1);
  if (parts.size() != count) reject({"expected a vector of ", count});
  return parts;
}

Symbol Lowering::symbol(std::string_view name) {
  const std::optional<Symbol> found = builder_.find(name);
  if (!found) reject({"unknown name '", name, "'"});
  return *found;
}

Slot Lowering::read(const Operand& operand, Type type) {
  if (operand.kind == Operand::kLiteral) return constant(operand.literal.as(type));
  if (operand.kind != Operand::kName) reject({"expected a register or a number"});
  if (const Operation special = special_register(operand.name); special.handler != nullptr) {
    return apply(special, {});
  }
  const Symbol named = symbol(operand.name);
  const Word offset = operand.literal.bits;
  if (named.kind == Symbol::kFixed) return constant(named.value + offset);
  if (named.kind == Symbol::kInFrame) {
    return apply(kAdd, {kFramePointer, constant(named.value + offset)});
  }
  const auto slot = static_cast<Slot>(named.value);
  if (offset != 0) return apply(kAdd, {slot, constant(offset)});
  return operand.negated ? apply(kNot, {slot}) : slot;
}

Slot Lowering::write(const Operand& operand) {
  if (operand.kind == Operand::kName && !operand.negated && operand.literal.bits == 0) {
    if (operand.name == "_") return kDiscard;
    const Symbol named = symbol(operand.name);
    if (named.kind == Symbol::kRegister) return static_cast<Slot>(named.value);
  }
  reject({"the result must go to a register"});
}

std::pair<Slot, Slot> Lowering::write_pair(std::size_t index) {
  const Operand& whole = operand(index);
  if (whole.kind != Operand::kPair) return {write(whole), kDiscard};
  return {write(whole.elements[0]), write(whole.elements[1])};
}

Address Lowering::window(Space space) const {
  return builder_.linker().image().memory().window(space);
}

Place Lowering::place(std::size_t index, Space space) {
  const Operand& address = operand(index);
  if (address.kind != Operand::kAddress) reject({"expected an address in brackets"});
  const auto offset = static_cast<std::int64_t>(address.literal.bits);
  if (address.name.empty()) return {space, constant(0), offset};

  const Symbol named = symbol(address.name);
  if (named.kind == Symbol::kRegister) {
    const bool in_frame = space == Space::kParam && !builder_.is_kernel();
    return {in_frame ? Space::kLocal : space, static_cast<Slot>(named.value), offset};
  }
  if (space != Space::kGeneric && space != named.space) {
    reject({"'", address.name, "' is in another state space"});
  }
  if (named.kind == Symbol::kInFrame) return {Space::kLocal, kFramePointer, named.value + offset};
  return {named.space, constant(0), named.value + offset};
}

std::size_t Lowering::emit(Handler handler, Slots slots, std::int64_t immediate) {
  if (handler == nullptr) reject({"unknown type for '", opcode(), "'"});
  Instruction instruction{handler, {}, immediate};
  std::ranges::copy(slots, instruction.slot.begin());
  return builder_.emit(instruction);
}

void Lowering::assign(Slot result, Operation operation, std::span<const Slot> operands) {
  std::array<Slot, 4> from{};
  std::ranges::copy(operands, from.begin());
  emit(operation.handler, {result, from[0], from[1], from[2], from[3]});
}

Slot Lowering::apply(Operation operation, Slots operands) {
  const Slot result = builder_.temporary();
  assign(result, operation, operands);
  return result;
}

void Lowering::compute(Operation operation, Type type) {
  std::array<Slot, 4> operands{};
  for (std::size_t i = 0; i < operation.arity; ++i) operands[i] = read(i + 1, type);
  assign(write(0), operation, operands);
}

}  // namespace hmr::emulator
