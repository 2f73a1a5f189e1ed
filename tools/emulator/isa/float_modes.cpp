#include "isa/float_modes.hpp"

#include <cfenv>

namespace hmr::emulator {
namespace {

// No turn ends between the two of these that surround an operation, so no other thread sees it.
Next set_rounding(const Instruction* in, Word* r, Thread& thread) {
  std::fesetround(static_cast<int>(in->immediate));
  return proceed(in, r, thread);
}

Operation flush_to_zero(Type type) {
  return operation(Floats{}, type, []<class T>(T a) { return flushed(a); });
}

}  // namespace

Slot read_float(Lowering& in, std::size_t index, Type type, bool flush) {
  const Slot value = in.read(index, type);
  return flush ? in.apply(flush_to_zero(type), {value}) : value;
}

void assign_rounded(Lowering& in, Slot result, Operation operation,
                    std::span<const Slot> operands) {
  constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const int mode = kModes[in.accept_one_of({".rn", ".rz", ".rm", ".rp"}).value_or(0)];
  if (mode != FE_TONEAREST) in.emit(set_rounding, {}, mode);
  in.assign(result, operation, operands);
  if (mode != FE_TONEAREST) in.emit(set_rounding, {}, FE_TONEAREST);
}

void finish_float(Lowering& in, Slot result, Type type, bool flush) {
  if (flush) in.assign(result, flush_to_zero(type), {result});
  if (!in.accept(".sat")) return;
  const auto saturate = []<class T>(T a) {
    return a > 1 ? T{1} : a > 0 ? a : T{0};
  };  // NaN gives 0
  in.assign(result, operation(Floats{}, type, saturate), {result});
}

}  // namespace hmr::emulator
