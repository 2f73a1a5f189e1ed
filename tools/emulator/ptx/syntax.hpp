// The vocabulary of PTX: types, state spaces, declarations and statements, and how each is parsed.
// Nothing here knows what an instruction means. All names are views of the module's text.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/lexer.hpp"

namespace hmr::emulator {

struct Type {
  enum Kind : std::uint8_t { kBits, kUnsigned, kSigned, kFloat, kPredicate };
  Kind kind;
  std::uint8_t bytes;

  bool operator==(const Type&) const = default;
};

inline constexpr Type kB32{Type::kBits, 4};
inline constexpr Type kB64{Type::kBits, 8};
inline constexpr Type kF32{Type::kFloat, 4};
inline constexpr Type kF64{Type::kFloat, 8};

enum class Space : std::uint8_t { kGeneric, kGlobal, kConst, kShared, kLocal, kParam, kRegister };

std::optional<Type> type_named(std::string_view word);
std::optional<Space> space_named(std::string_view word);

struct Literal {
  Type type = kB64;  // kF32 for 0f..., kF64 for 0d... and decimals
  std::uint64_t bits = 0;

  [[nodiscard]] std::uint64_t as(Type wanted) const;
};

struct Variable {
  std::string_view name;
  Space space;
  Type element = kB32;
  std::size_t bytes = 0;
  std::size_t alignment = 1;
  std::size_t family = 0;  // %r<8> declares a family of eight
  bool is_extern = false;
  std::string_view initializer{};
};

struct Operand {
  enum Kind : std::uint8_t {
    kName,     // %r1, !%p1, %tid.x, table+8
    kLiteral,  // 7, 0f3F800000
    kAddress,  // [%rd1+8]; the name may be absent
    kVector,   // {%r1, %r2}
    kList,     // (param0, param1)
    kPair,     // %r1|%p1
  };
  Kind kind = kName;
  bool negated = false;
  std::string_view name{};
  Literal literal{};  // or the offset from the name
  std::vector<Operand> elements{};
};

struct Statement {
  std::string_view text;
  std::optional<Operand> guard;
  std::string_view opcode;
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;
  // nvcc may widen a load past the end of its variable. A pragma then says how much is used.
  std::optional<std::size_t> used_bytes;
};

Literal parse_literal(Lexer& lexer);
std::size_t parse_count(Lexer& lexer);
// Any number of `+ 4` and `- 4`.
std::uint64_t parse_offset(Lexer& lexer);

// The declaration of one parameter, or of any number of variables with its semicolon.
Variable parse_parameter(Lexer& lexer);
std::vector<Variable> parse_variables(Lexer& lexer);

// What follows .pragma. Returns the next statement's `used_bytes`, if that is what it gives.
std::optional<std::size_t> parse_pragma(Lexer& lexer);
Statement parse_statement(Lexer& lexer);

}  // namespace hmr::emulator
