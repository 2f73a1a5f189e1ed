// The modifiers that floating-point instructions share, each as steps around a plain operation.
#pragma once

#include <cmath>

#include "isa/lowering.hpp"

namespace hmr::emulator {

template <class T>
T flushed(T value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(T{0}, value) : value;
}

// An operand, flushed to zero first if it is subnormal and `flush` is set.
Slot read_float(Lowering& in, std::size_t index, Type type, bool flush);

// Rounds as .rn, .rz, .rm or .rp says, and to nearest if there is none of them.
void assign_rounded(Lowering& in, Slot result, Operation operation, std::span<const Slot> operands);

// Applies the flush, and .sat if it is there, to a result.
void finish_float(Lowering& in, Slot result, Type type, bool flush);

}  // namespace hmr::emulator
