// Integer arithmetic. What wraps around is done on whole words, whatever its type, since readers
// ignore the upper bits.
#include <algorithm>
#include <limits>

#include "isa/opcodes.hpp"

namespace hmr::emulator {
namespace {

__extension__ using S128 = __int128;
__extension__ using U128 = unsigned __int128;

// Holds any product of two T.
template <class T>
using Wide = std::conditional_t<sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, S128, U128>,
                                std::conditional_t<std::is_signed_v<T>, S64, U64>>;

Type integer_type(Lowering& in) {
  const Type type = in.type();
  if (type.kind != Type::kSigned && type.kind != Type::kUnsigned) {
    in.reject({"unknown type for '", in.opcode(), "'"});
  }
  return type;
}

S32 saturated(S64 value) {
  using Limits = std::numeric_limits<S32>;
  return static_cast<S32>(std::clamp<S64>(value, Limits::min(), Limits::max()));
}

// Slots: the result, two operands, the carry in and the carry out. To subtract is to add the
// complement, so a borrow is a clear carry; nvcc's 128-bit division reads it with addc.
template <class T, bool kSubtract>
Next with_carry(const Instruction* in, Word* r, Thread& thread) {
  const Wide<T> a = from_word<T>(r[in->slot[1]]);
  const T b = from_word<T>(r[in->slot[2]]);
  const Wide<T> result = a + (kSubtract ? ~b : b) + (r[in->slot[3]] & 1);
  r[in->slot[0]] = static_cast<T>(result);
  r[in->slot[4]] = (result >> kBitsOf<T>)&1;
  return proceed(in, r, thread);
}

bool uses_carry(const Lowering& in) { return in.opcode().ends_with('c') || in.has(".cc"); }

template <bool kSubtract>
void emit_with_carry(Lowering& in, Type type, Slot a, Slot b) {
  const Slot carry_in = in.opcode().ends_with('c') ? kCarryFlag : in.constant(to_word(kSubtract));
  const Slot carry_out = in.accept(".cc") ? kCarryFlag : kDiscard;
  const Handler handler = type.bytes == 8   ? with_carry<U64, kSubtract>
                          : type.bytes == 4 ? with_carry<U32, kSubtract>
                                            : nullptr;
  in.emit(handler, {in.write(0), a, b, carry_in, carry_out});
}

void emit_sum(Lowering& in, Type type, Slot a, Slot b) {
  if (uses_carry(in)) return emit_with_carry<false>(in, type, a, b);
  const auto saturating = []<class T>(T x, T y) { return saturated(S64{x} + y); };
  in.assign(in.write(0), in.accept(".sat") ? operation(Types<S32>{}, type, saturating) : kAdd,
            {a, b});
}

void lower_add(Lowering& in) {
  const Slot a = in.read(1);
  emit_sum(in, integer_type(in), a, in.read(2));
}

void lower_sub(Lowering& in) {
  const Type type = integer_type(in);
  if (uses_carry(in)) {
    const Slot a = in.read(1);
    emit_with_carry<true>(in, type, a, in.read(2));
  } else if (in.accept(".sat")) {
    in.compute(
        operation(Types<S32>{}, type, []<class T>(T a, T b) { return saturated(S64{a} - b); }));
  } else {
    in.compute(operation([](Word a, Word b) { return a - b; }));
  }
}

// Of mul24 and mad24, whose operands have 24 bits and whose product has 48.
Operation short_product(Lowering& in, Type type) {
  constexpr auto kLow = []<class T>(T a, T b) {
    return Wide<T>{static_cast<T>(a << 8) >> 8} * (static_cast<T>(b << 8) >> 8);
  };
  using Narrow = Types<S32, U32>;
  if (in.choose({".lo", ".hi"}) == 0) return operation(Narrow{}, type, kLow);
  return operation(Narrow{}, type, []<class T>(T a, T b) { return decltype(kLow){}(a, b) >> 16; });
}

Operation product(Lowering& in, Type type) {
  if (in.opcode().ends_with("24")) return short_product(in, type);
  switch (in.choose({".lo", ".hi", ".wide"})) {
    case 0: return operation([](Word a, Word b) { return a * b; });
    case 1:
      return operation(Integers{}, type, []<class T>(T a, T b) {
        return static_cast<T>((Wide<T>{a} * b) >> kBitsOf<T>);
      });
    default:
      return operation(Types<S16, S32, U16, U32>{}, type,
                       []<class T>(T a, T b) { return Wide<T>{a} * b; });
  }
}

void lower_mul(Lowering& in) { in.compute(product(in, integer_type(in))); }

void lower_mad(Lowering& in) {
  const Type type = integer_type(in);
  if (in.opcode() == "mad" && !uses_carry(in) && in.accept(".lo")) {
    return in.compute(operation([](Word a, Word b, Word c) { return a * b + c; }));
  }
  const Slot multiple = in.apply(product(in, type), {in.read(1), in.read(2)});
  emit_sum(in, type, multiple, in.read(3));
}

template <class T>
bool is_minus_one(T value) {
  return std::is_signed_v<T> && value == static_cast<T>(-1);
}

// Division by zero does not trap on a GPU, and its result is unspecified.
void lower_div(Lowering& in) {
  in.compute(operation(Integers{}, integer_type(in), []<class T>(T a, T b) {
    return b == 0 ? ~Word{0} : is_minus_one(b) ? -to_word(a) : to_word(a / b);
  }));
}

void lower_rem(Lowering& in) {
  in.compute(operation(Integers{}, integer_type(in), []<class T>(T a, T b) {
    return b == 0 ? ~Word{0} : is_minus_one(b) ? 0 : to_word(a % b);
  }));
}

void lower_abs(Lowering& in) {
  in.compute(operation(Signed{}, in.type(),
                       []<class T>(T a) { return a < 0 ? -to_word(a) : to_word(a); }));
}

void lower_neg(Lowering& in) {
  integer_type(in);
  in.compute(operation([](Word a) { return -a; }));
}

void lower_extreme(Lowering& in) {
  const Type type = integer_type(in);
  const auto greater = []<class T>(T a, T b) { return a < b ? b : a; };
  const auto lesser = []<class T>(T a, T b) { return a < b ? a : b; };
  in.compute(in.opcode() == "max" ? operation(Integers{}, type, greater)
                                  : operation(Integers{}, type, lesser));
  if (in.accept(".relu")) {
    in.assign(in.write(0), operation(Types<S32>{}, type, greater), {in.write(0), in.constant(0)});
  }
}

void lower_sad(Lowering& in) {
  in.compute(operation(Integers{}, integer_type(in), []<class T>(T a, T b, Word c) {
    return c + (a < b ? to_word(b) - to_word(a) : to_word(a) - to_word(b));
  }));
}

void lower_dp4a(Lowering& in) {
  constexpr Operation kDot = operation([](U32 a, U32 b, U32 sum, U32 signs) {
    const auto byte = [](U32 bits, U32 sign) {
      return sign != 0 ? S32{static_cast<S8>(bits)} : S32{static_cast<U8>(bits)};
    };
    for (int at = 0; at < 32; at += 8) sum += byte(a >> at, signs & 1) * byte(b >> at, signs & 2);
    return sum;
  });
  Word signs = integer_type(in).kind == Type::kSigned ? 1 : 0;
  signs |= integer_type(in).kind == Type::kSigned ? 2 : 0;
  in.assign(in.write(0), kDot, {in.read(1), in.read(2), in.read(3), in.constant(signs)});
}

constexpr Opcode kIntegerOpcodes[] = {
    {"add", lower_add},     {"addc", lower_add},    {"sub", lower_sub}, {"subc", lower_sub},
    {"mul", lower_mul},     {"mul24", lower_mul},   {"mad", lower_mad}, {"madc", lower_mad},
    {"mad24", lower_mad},   {"div", lower_div},     {"rem", lower_rem}, {"abs", lower_abs},
    {"min", lower_extreme}, {"max", lower_extreme}, {"neg", lower_neg}, {"sad", lower_sad},
    {"dp4a", lower_dp4a},
};

}  // namespace

Opcodes integer_opcodes() { return kIntegerOpcodes; }

}  // namespace hmr::emulator
