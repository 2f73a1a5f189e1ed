#include "link/image.hpp"

#include <cstring>

namespace hmr::emulator {

// Code is in no memory. Its addresses need only be distinct, and not null.
Address Image::address(const Routine& routine) {
  return addresses_.try_emplace(routine.name.data(), 16 * (addresses_.size() + 1)).first->second;
}

Address Image::address(const Variable& variable) {
  const auto known = addresses_.find(variable.name.data());
  if (known != addresses_.end()) return known->second;
  if (variable.is_extern) {
    fail(cudaErrorInvalidPtx, {"the variable ", variable.name, " is defined in another module"});
  }
  const auto kind = variable.space == Space::kConst ? Allocation::kConstant : Allocation::kVariable;
  const Address begin = memory_.allocate(device_, variable.bytes, kind);
  addresses_[variable.name.data()] = begin;  // first, since initializers may form a cycle
  try {
    initialize(variable, begin);
  } catch (const Error&) {
    addresses_.erase(variable.name.data());
    throw;
  }
  return begin;
}

void Image::initialize(const Variable& variable, Address begin) {
  std::byte* bytes = memory_.storage(begin, variable.bytes);
  std::memset(bytes, 0, variable.bytes);
  std::size_t at = 0;
  for (Lexer lexer(variable.initializer); !lexer.at_end();) {
    if (lexer.accept("{") || lexer.accept("}") || lexer.accept(",")) continue;
    if (at == variable.bytes) lexer.reject({"too many values for ", variable.name});
    const std::uint64_t value = parse_value(lexer, variable.element);
    std::memcpy(bytes + at, &value, variable.element.bytes);
    at += variable.element.bytes;
  }
}

// A number, an address such as generic(table)+8, or one byte of an address, as in 0xFF00(table).
std::uint64_t Image::parse_value(Lexer& lexer, Type type) {
  const auto parse_argument = [&] {
    const std::uint64_t value = parse_value(lexer, kB64);
    lexer.expect(")");
    return value;
  };
  if (!lexer.at_name()) {
    const std::uint64_t number = parse_literal(lexer).as(type);
    if (number == 0 || !lexer.accept("(")) return number;
    return (parse_argument() & number) >> std::countr_zero(number);
  }
  const std::string_view name = lexer.take();
  std::uint64_t base = 0;
  if (name == "generic" && lexer.accept("(")) {
    base = parse_argument();
  } else if (module_.variables.contains(name)) {
    base = address(module_.variables.at(name));
  } else if (module_.routines.contains(name)) {
    base = address(module_.routines.at(name));
  } else {
    lexer.reject({"'", name, "' is not declared"});
  }
  return base + parse_offset(lexer);
}

}  // namespace hmr::emulator
