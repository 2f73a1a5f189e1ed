// Floating-point arithmetic, done by the host's IEEE unit. An .approx instruction gives the host's
// best result, which is within its error bound but need not be the bits that hardware gives.
#include <limits>

#include "isa/float_modes.hpp"
#include "isa/opcodes.hpp"

namespace hmr::emulator {
namespace {

template <class Lambda>
void compute_float(Lowering& in, Lambda lambda) {
  const Type type = in.type();
  const Operation chosen = operation(Floats{}, type, lambda);
  const bool flush = in.accept(".ftz");
  std::array<Slot, 3> operands{};
  for (std::size_t i = 0; i < chosen.arity; ++i) operands[i] = read_float(in, i + 1, type, flush);
  assign_rounded(in, in.write(0), chosen, operands);
  finish_float(in, in.write(0), type, flush);
}

template <class Lambda>
void approximate(Lowering& in, Lambda lambda) {
  in.expect(".approx");
  compute_float(in, lambda);
}

void lower_fadd(Lowering& in) {
  compute_float(in, []<class T>(T a, T b) { return a + b; });
}
void lower_fsub(Lowering& in) {
  compute_float(in, []<class T>(T a, T b) { return a - b; });
}
void lower_fmul(Lowering& in) {
  compute_float(in, []<class T>(T a, T b) { return a * b; });
}
void lower_fma(Lowering& in) {
  compute_float(in, []<class T>(T a, T b, T c) { return std::fma(a, b, c); });
}
void lower_fabs(Lowering& in) {
  compute_float(in, []<class T>(T a) { return std::fabs(a); });
}
void lower_fneg(Lowering& in) {
  compute_float(in, []<class T>(T a) { return -a; });
}
void lower_copysign(Lowering& in) {
  compute_float(in, []<class T>(T sign, T magnitude) { return std::copysign(magnitude, sign); });
}

void lower_fdiv(Lowering& in) {
  in.accept_one_of({".approx", ".full"});
  compute_float(in, []<class T>(T a, T b) { return a / b; });
}
void lower_rcp(Lowering& in) {
  in.accept(".approx");
  compute_float(in, []<class T>(T a) { return 1 / a; });
}
void lower_sqrt(Lowering& in) {
  in.accept(".approx");
  compute_float(in, []<class T>(T a) { return std::sqrt(a); });
}

void lower_rsqrt(Lowering& in) {
  approximate(in, []<class T>(T a) { return static_cast<T>(1 / std::sqrt(double{a})); });
}
void lower_sin(Lowering& in) {
  approximate(in, []<class T>(T a) { return std::sin(a); });
}
void lower_cos(Lowering& in) {
  approximate(in, []<class T>(T a) { return std::cos(a); });
}
void lower_tanh(Lowering& in) {
  approximate(in, []<class T>(T a) { return std::tanh(a); });
}
void lower_lg2(Lowering& in) {
  approximate(in, []<class T>(T a) { return std::log2(a); });
}
void lower_ex2(Lowering& in) {
  approximate(in, []<class T>(T a) { return std::exp2(a); });
}

// -0 is below +0. A NaN loses to a number, unless the instruction has .NaN.
template <bool kGreatest>
void lower_fextreme(Lowering& in) {
  constexpr auto kExtreme = []<class T>(T a, T b) {
    if (std::isunordered(a, b)) return std::isnan(a) ? b : a;
    const bool a_is_less = a < b || (a == b && std::signbit(a));
    return a_is_less == kGreatest ? b : a;
  };
  if (!in.accept(".NaN")) return compute_float(in, kExtreme);
  compute_float(in, []<class T>(T a, T b) {
    return std::isunordered(a, b) ? std::numeric_limits<T>::quiet_NaN()
                                  : decltype(kExtreme){}(a, b);
  });
}

void lower_testp(Lowering& in) {
  enum Class : U8 { kNormal = 1, kSubnormal = 2, kInfinite = 4, kNan = 8 };
  constexpr U32 kClasses[] = {
      kNormal | kSubnormal, kInfinite, kNormal | kSubnormal | kInfinite, kNan, kNormal, kSubnormal};
  const U32 wanted = kClasses[in.choose(
      {".finite", ".infinite", ".number", ".notanumber", ".normal", ".subnormal"})];
  const Type type = in.type();
  const Operation test = operation(Floats{}, type, []<class T>(T a, U32 classes) {
    switch (std::fpclassify(a)) {
      case FP_SUBNORMAL: return (classes & kSubnormal) != 0;
      case FP_INFINITE: return (classes & kInfinite) != 0;
      case FP_NAN: return (classes & kNan) != 0;
      default: return (classes & kNormal) != 0;  // PTX counts zero as normal
    }
  });
  in.assign(in.write(0), test, {in.read(1, type), in.constant(wanted)});
}

constexpr Opcode kFloatOpcodes[] = {
    {"add", lower_fadd},          {"sub", lower_fsub},    {"mul", lower_fmul},
    {"fma", lower_fma},           {"mad", lower_fma},     {"div", lower_fdiv},
    {"abs", lower_fabs},          {"neg", lower_fneg},    {"min", lower_fextreme<false>},
    {"copysign", lower_copysign}, {"rcp", lower_rcp},     {"max", lower_fextreme<true>},
    {"sqrt", lower_sqrt},         {"rsqrt", lower_rsqrt}, {"sin", lower_sin},
    {"cos", lower_cos},           {"tanh", lower_tanh},   {"lg2", lower_lg2},
    {"ex2", lower_ex2},           {"testp", lower_testp},
};

}  // namespace

Opcodes float_opcodes() { return kFloatOpcodes; }

}  // namespace hmr::emulator
