// From one register to another: mov, with its packing and unpacking, and cvt.
#include <limits>

#include "isa/float_modes.hpp"
#include "isa/opcodes.hpp"

namespace hmr::emulator {
namespace {

using AllIntegers = Types<S8, S16, S32, S64, U8, U16, U32, U64>;

// The lowest part comes first.
void pack(Lowering& in, Type type, std::span<const Operand> parts) {
  constexpr Operation kAppend = operation([](Word upper, Word part, U32 bits) {
    return upper << bits | (part & ((Word{1} << bits) - 1));
  });
  const Slot bits = in.constant(8 * type.bytes / parts.size());
  Slot upper = in.read(parts.back());
  for (std::size_t i = parts.size() - 2; i > 0; --i) {
    upper = in.apply(kAppend, {upper, in.read(parts[i]), bits});
  }
  in.assign(in.write(0), kAppend, {upper, in.read(parts[0]), bits});
}

void unpack(Lowering& in, Type type, std::span<const Operand> parts) {
  constexpr Operation kShift = operation([](Word whole, U32 bits) { return whole >> bits; });
  const Slot whole = in.read(1);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    in.assign(in.write(parts[i]), kShift, {whole, in.constant(i * 8 * type.bytes / parts.size())});
  }
}

void lower_mov(Lowering& in) {
  const Type type = in.type();
  const auto parts_of = [&](std::size_t index) {
    return in.elements(index, in.operand(index).elements.size() == 4 ? 4 : 2);
  };
  if (in.operand(0).kind == Operand::kVector) return unpack(in, type, parts_of(0));
  if (in.operand(1).kind == Operand::kVector) return pack(in, type, parts_of(1));
  in.compute(kCopy, type);
}

void integer_to_integer(Lowering& in, Type to, Type from) {
  if (in.accept(".sat")) {
    const Operation clamp = operation(AllIntegers{}, to, []<class T>(Word a, bool is_signed) {
      using Limits = std::numeric_limits<T>;
      const auto value = static_cast<S64>(a);
      if (is_signed && value < 0) return to_word(std::max<S64>(value, Limits::min()));
      return std::min<Word>(a, Limits::max());
    });
    const Slot is_signed = in.constant(to_word(from.kind == Type::kSigned));
    return in.assign(in.write(0), clamp, {in.apply(extension(from), {in.read(1)}), is_signed});
  }
  // The register may be wider than `to`, and is then filled as `to` says.
  const bool widens = to.bytes > from.bytes;
  in.compute(extension(widens ? from : to));
  if (widens && to.bytes < 8 && from.kind == Type::kSigned && to.kind != Type::kSigned) {
    in.assign(in.write(0), extension(to), {in.write(0)});
  }
}

void integer_to_float(Lowering& in, Type to, Type from) {
  const Operation convert =
      to == kF32
          ? operation(AllIntegers{}, from, []<class T>(T a) { return static_cast<float>(a); })
          : operation(AllIntegers{}, from, []<class T>(T a) { return static_cast<double>(a); });
  in.accept(".ftz");
  assign_rounded(in, in.write(0), convert, std::array{in.read(1)});
  finish_float(in, in.write(0), to, false);
}

// Has no handler if the instruction asks for no rounding to a whole number.
Operation accept_whole_rounding(Lowering& in, Type type) {
  switch (in.accept_one_of({".rni", ".rzi", ".rmi", ".rpi"}).value_or(4)) {
    case 0: return operation(Floats{}, type, []<class T>(T a) { return std::rint(a); });
    case 1: return operation(Floats{}, type, []<class T>(T a) { return std::trunc(a); });
    case 2: return operation(Floats{}, type, []<class T>(T a) { return std::floor(a); });
    case 3: return operation(Floats{}, type, []<class T>(T a) { return std::ceil(a); });
    default: return {};
  }
}

// It always saturates. A NaN gives zero, or the top bit alone if either side has 64 bits.
template <class To, class From>
To saturating_cast(From whole) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(whole)) {
    return static_cast<To>(sizeof(To) == 8 || sizeof(From) == 8 ? Word{1} << (kBitsOf<To> - 1) : 0);
  }
  if (whole <= static_cast<From>(Limits::min())) return Limits::min();
  return whole >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(whole);
}

void float_to_integer(Lowering& in, Type to, Type from) {
  const Slot value = read_float(in, 1, from, in.accept(".ftz") && from == kF32);
  const Operation round = accept_whole_rounding(in, from);
  if (round.handler == nullptr) in.reject({"a conversion to an integer needs .rzi or the like"});
  const Operation cast =
      from == kF32
          ? operation(AllIntegers{}, to, []<class T>(float a) { return saturating_cast<T>(a); })
          : operation(AllIntegers{}, to, []<class T>(double a) { return saturating_cast<T>(a); });
  in.accept(".sat");
  in.assign(in.write(0), cast, {in.apply(round, {value})});
}

void float_to_float(Lowering& in, Type to, Type from) {
  const bool flush = in.accept(".ftz");
  const Slot value = read_float(in, 1, from, flush && from == kF32);
  Operation convert = to == kF32 ? operation([](double a) { return static_cast<float>(a); })
                                 : operation([](float a) { return double{a}; });
  if (to == from) convert = accept_whole_rounding(in, from);
  assign_rounded(in, in.write(0), convert.handler != nullptr ? convert : kCopy, std::array{value});
  finish_float(in, in.write(0), to, flush && to == kF32);
}

void lower_cvt(Lowering& in) {
  const Type to = in.type();
  const Type from = in.type();
  if (from.kind == Type::kFloat) {
    (to.kind == Type::kFloat ? float_to_float : float_to_integer)(in, to, from);
  } else {
    (to.kind == Type::kFloat ? integer_to_float : integer_to_integer)(in, to, from);
  }
}

constexpr Opcode kConvertOpcodes[] = {{"mov", lower_mov}, {"cvt", lower_cvt}};

}  // namespace

Operation extension(Type type) {
  return operation(AllIntegers{}, type, []<class T>(T a) { return a; });
}

Opcodes convert_opcodes() { return kConvertOpcodes; }

}  // namespace hmr::emulator
