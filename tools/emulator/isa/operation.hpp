// Makes a handler of a lambda. Most instructions are pure functions of their operands, and are
// written as just that:
//
//   operation(Integers{}, type, []<class T>(T a, T b) { return std::min(a, b); })
#pragma once

#include <utility>

#include "machine/program.hpp"

namespace hmr::emulator {

using S8 = std::int8_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;
using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

template <class... T>
struct Types {};

using Signed = Types<S16, S32, S64>;
using Unsigned = Types<U16, U32, U64>;
using Integers = Types<S16, S32, S64, U16, U32, U64>;
using LongIntegers = Types<S32, S64, U32, U64>;
using LongBits = Types<U32, U64>;
using Floats = Types<float, double>;

template <class T>
inline constexpr U32 kBitsOf = 8 * sizeof(T);

// Untyped bits count as unsigned.
template <class T>
constexpr bool stands_for(Type type) {
  constexpr Type::Kind kKind = std::is_floating_point_v<T> ? Type::kFloat
                               : std::is_signed_v<T>       ? Type::kSigned
                                                           : Type::kUnsigned;
  return type.bytes == sizeof(T) &&
         (type.kind == Type::kBits ? Type::kUnsigned : type.kind) == kKind;
}

// It reads slots 1 to `arity` and writes slot 0. The handler is null if it is not defined.
struct Operation {
  Handler handler = nullptr;
  std::size_t arity = 0;
};

namespace detail {

template <class Lambda, auto kCall, class Indices, class... Operands>
struct Pure;

template <class Lambda, auto kCall, std::size_t... kIndex, class... Operands>
struct Pure<Lambda, kCall, std::index_sequence<kIndex...>, Operands...> {
  static Next run(const Instruction* in, Word* r, Thread& thread) {
    r[in->slot[0]] = to_word((Lambda{}.*kCall)(from_word<Operands>(r[in->slot[kIndex + 1]])...));
    return proceed(in, r, thread);
  }
};

template <auto kCall, class Lambda, class Result, class... Operands>
constexpr Operation operation_of(Result (Lambda::* /*call*/)(Operands...) const) {
  return {Pure<Lambda, kCall, std::index_sequence_for<Operands...>, Operands...>::run,
          sizeof...(Operands)};
}

template <auto kCall>
inline constexpr Operation kOperation = operation_of<kCall>(kCall);

}  // namespace detail

template <class Lambda>
constexpr Operation operation(Lambda /*lambda*/) {
  return detail::kOperation<&Lambda::operator()>;
}

// The lambda's instance for whichever of the types stands for `type`.
template <class... T, class Lambda>
Operation operation(Types<T...> /*types*/, Type type, Lambda /*lambda*/) {
  Operation chosen;
  ((chosen = stands_for<T>(type) ? detail::kOperation<&Lambda::template operator()<T>> : chosen),
   ...);
  return chosen;
}

inline constexpr Operation kCopy = operation([](Word a) { return a; });
inline constexpr Operation kAdd = operation([](Word a, Word b) { return a + b; });
inline constexpr Operation kNot = operation([](Word a) { return ~a; });

}  // namespace hmr::emulator
