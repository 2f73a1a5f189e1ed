// Logic, shifts and bit fields. A predicate is the lowest bit of its word, so logic serves it too.
#include <algorithm>

#include "isa/opcodes.hpp"

namespace hmr::emulator {
namespace {

Word low_bits(U32 count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }

void compute_logic(Lowering& in, Operation logic) {
  in.compute(in.type().kind == Type::kFloat ? Operation{} : logic);
}

void lower_and(Lowering& in) {
  compute_logic(in, operation([](Word a, Word b) { return a & b; }));
}
void lower_or(Lowering& in) {
  compute_logic(in, operation([](Word a, Word b) { return a | b; }));
}
void lower_xor(Lowering& in) {
  compute_logic(in, operation([](Word a, Word b) { return a ^ b; }));
}
void lower_not(Lowering& in) { compute_logic(in, kNot); }

void lower_cnot(Lowering& in) {
  in.compute(operation(Unsigned{}, in.type(), []<class T>(T a) { return a == 0; }));
}

void lower_lop3(Lowering& in) {
  in.expect(".b32");
  in.compute(operation([](U32 a, U32 b, U32 c, U32 table) {
    U32 result = 0;
    for (U32 row = 0; row < 8; ++row) {
      const auto matching = [&](U32 bits, U32 column) {
        return (row & column) != 0 ? bits : ~bits;
      };
      if ((table >> row & 1) != 0) result |= matching(a, 4) & matching(b, 2) & matching(c, 1);
    }
    return result;
  }));
}

// A count beyond the width is clamped to it.
void lower_shl(Lowering& in) {
  compute_logic(in, operation([](Word a, U32 count) { return count < 64 ? a << count : 0; }));
}

void lower_shr(Lowering& in) {
  in.compute(operation(Integers{}, in.type(), []<class T>(T a, U32 count) {
    const T nearly = a >> std::min(count, kBitsOf<T> - 1);
    return count < kBitsOf<T> ? nearly : static_cast<T>(nearly >> 1);
  }));
}

// The operand of an instruction that has .clamp or .wrap, as a count from 0 to 32.
Slot read_count(Lowering& in, std::size_t index, bool wraps) {
  return in.apply(wraps ? operation([](U32 count) { return count % 32; })
                        : operation([](U32 count) { return std::min(count, 32U); }),
                  {in.read(index)});
}

bool choose_wrap(Lowering& in) { return in.choose({".clamp", ".wrap"}) == 1; }

void lower_shf(Lowering& in) {
  in.expect(".b32");
  const Operation shift =
      in.choose({".l", ".r"}) == 0
          ? operation(
                [](U32 low, Word high, U32 count) { return (high << 32 | low) << count >> 32; })
          : operation([](U32 low, Word high, U32 count) { return (high << 32 | low) >> count; });
  in.assign(in.write(0), shift, {in.read(1), in.read(2), read_count(in, 3, choose_wrap(in))});
}

void lower_bmsk(Lowering& in) {
  in.expect(".b32");
  const bool wraps = choose_wrap(in);
  in.assign(in.write(0), operation([](U32 start, U32 length) { return low_bits(length) << start; }),
            {read_count(in, 1, wraps), read_count(in, 2, wraps)});
}

void lower_szext(Lowering& in) {
  const Operation extend = operation(Types<S32, U32>{}, in.type(), []<class T>(T a, U32 length) {
    return length == 0 ? 0 : static_cast<T>(a << (32 - length)) >> (32 - length);
  });
  in.assign(in.write(0), extend, {in.read(1), read_count(in, 2, choose_wrap(in))});
}

void lower_popc(Lowering& in) {
  in.compute(operation(LongBits{}, in.type(), []<class T>(T a) { return std::popcount(a); }));
}

void lower_clz(Lowering& in) {
  in.compute(operation(LongBits{}, in.type(), []<class T>(T a) { return std::countl_zero(a); }));
}

void lower_brev(Lowering& in) {
  in.compute(operation(LongBits{}, in.type(), []<class T>(T a) {
    T reversed = 0;
    for (U32 bit = 0; bit < kBitsOf<T>; ++bit, a >>= 1) reversed = reversed << 1 | (a & 1);
    return reversed;
  }));
}

// The highest bit that differs from the sign, or all ones if none does.
void lower_bfind(Lowering& in) {
  const Operation find = operation(LongIntegers{}, in.type(), []<class T>(T a, bool as_shift) {
    const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
    const U32 zeros = std::countl_zero(bits);
    return bits == 0 ? ~U32{0} : as_shift ? zeros : kBitsOf<T> - 1 - zeros;
  });
  in.assign(in.write(0), find, {in.read(1), in.constant(to_word(in.accept(".shiftamt")))});
}

// The place of the nth set bit from `base`: upward if n is positive, downward if it is negative.
void lower_fns(Lowering& in) {
  in.expect(".b32");
  in.compute(operation([](U32 mask, U32 base, S32 n) {
    if (n == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~U32{0};
    const S32 step = n > 0 ? 1 : -1;
    for (U32 at = base; at < 32; at += step) {
      if ((mask >> at & 1) == 0) continue;
      n -= step;
      if (n == 0) return at;
    }
    return ~U32{0};
  }));
}

void lower_bfe(Lowering& in) {
  in.compute(operation(LongIntegers{}, in.type(), []<class T>(T a, U8 start, U8 length) {
    // Above its width, a word is already extended with the sign or with zeros.
    const Word fill = std::cmp_less(a, 0) ? ~Word{0} : 0;
    const Word shifted = start < kBitsOf<T> ? to_word(static_cast<T>(a >> start)) : fill;
    const Word mask = low_bits(length);
    const bool negative = std::is_signed_v<T> && (shifted & mask & ~(mask >> 1)) != 0;
    return negative ? shifted | ~mask : shifted & mask;
  }));
}

void lower_bfi(Lowering& in) {
  compute_logic(in, operation([](Word field, Word into, U8 start, U8 length) {
                  if (start >= 64) return into;
                  const Word mask = low_bits(length) << start;
                  return (into & ~mask) | (field << start & mask);
                }));
}

// Each nibble of the selector picks one of eight bytes; its top bit spreads that byte's sign.
void lower_prmt(Lowering& in) {
  in.expect(".b32");
  in.compute(operation([](U32 low, Word high, U32 selector) {
    const Word bytes = high << 32 | low;
    U32 result = 0;
    for (int at = 0; at < 32; at += 8, selector >>= 4) {
      const auto byte = static_cast<S8>(bytes >> 8 * (selector & 7));
      result |= U32{static_cast<U8>((selector & 8) != 0 ? byte >> 7 : byte)} << at;
    }
    return result;
  }));
}

constexpr Opcode kBitOpcodes[] = {
    {"and", lower_and},   {"or", lower_or},       {"xor", lower_xor},     {"not", lower_not},
    {"cnot", lower_cnot}, {"lop3", lower_lop3},   {"shl", lower_shl},     {"shr", lower_shr},
    {"shf", lower_shf},   {"bmsk", lower_bmsk},   {"szext", lower_szext}, {"popc", lower_popc},
    {"clz", lower_clz},   {"bfind", lower_bfind}, {"brev", lower_brev},   {"fns", lower_fns},
    {"bfe", lower_bfe},   {"bfi", lower_bfi},     {"prmt", lower_prmt},
};

}  // namespace

Opcodes bit_opcodes() { return kBitOpcodes; }

}  // namespace hmr::emulator
