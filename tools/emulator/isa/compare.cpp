// Comparison and selection. A comparison is the set of outcomes for which it holds, so one handler
// for each type serves all eighteen.
#include "isa/float_modes.hpp"
#include "isa/opcodes.hpp"

namespace hmr::emulator {
namespace {

enum Outcome : U8 { kUnordered = 1, kLess = 2, kEqual = 4, kGreater = 8 };

constexpr std::pair<std::string_view, U32> kComparisons[] = {
    {".eq", kEqual},
    {".ne", kLess | kGreater},
    {".lt", kLess},
    {".le", kLess | kEqual},
    {".gt", kGreater},
    {".ge", kGreater | kEqual},
    {".lo", kLess},
    {".ls", kLess | kEqual},
    {".hi", kGreater},
    {".hs", kGreater | kEqual},
    {".equ", kUnordered | kEqual},
    {".neu", kUnordered | kLess | kGreater},
    {".ltu", kUnordered | kLess},
    {".leu", kUnordered | kLess | kEqual},
    {".gtu", kUnordered | kGreater},
    {".geu", kUnordered | kGreater | kEqual},
    {".num", kLess | kEqual | kGreater},
    {".nan", kUnordered},
};

constexpr Operation kSelect = operation([](Word a, Word b, bool first) { return first ? a : b; });

Operation comparison(Type type) {
  using Comparable = Types<S16, S32, S64, U16, U32, U64, float, double>;
  return operation(Comparable{}, type, []<class T>(T a, T b, U32 outcomes) {
    // Without a branch, which would follow the data.
    return outcomes >> (int{a < b} + 2 * int{a == b} + 3 * int{a > b}) & 1;
  });
}

U32 accept_comparison(Lowering& in) {
  for (const auto& [name, outcomes] : kComparisons) {
    if (in.accept(name)) return outcomes;
  }
  in.reject({"unknown comparison"});
}

// Sets `holds` and `fails` from operands 1 and 2, each combined with operand 3 if there is one.
void emit_comparison(Lowering& in, Type type, Slot holds, Slot fails) {
  const bool flush = in.accept(".ftz");
  const Slot a = read_float(in, 1, type, flush);
  const Slot b = read_float(in, 2, type, flush);
  const Slot outcomes = in.constant(accept_comparison(in));
  const std::optional<std::size_t> logic = in.accept_one_of({".and", ".or", ".xor"});
  if (!logic && fails == kDiscard) return in.assign(holds, comparison(type), {a, b, outcomes});

  constexpr Operation kLogic[] = {operation([](Word p, Word q) { return p & q; }),
                                  operation([](Word p, Word q) { return p | q; }),
                                  operation([](Word p, Word q) { return p ^ q; })};
  const Slot other = logic ? in.apply(kCopy, {in.read(3)}) : in.constant(1);  // may be a result
  const Slot truth = in.apply(comparison(type), {a, b, outcomes});
  in.assign(holds, kLogic[logic.value_or(0)], {truth, other});
  in.assign(fails, kLogic[logic.value_or(0)], {in.apply(kNot, {truth}), other});
}

void lower_setp(Lowering& in) {
  const auto [holds, fails] = in.write_pair(0);
  emit_comparison(in, in.type(), holds, fails);
}

void lower_set(Lowering& in) {
  const Word truth = in.type() == kF32 ? to_word(1.0F) : ~Word{0};
  const Slot holds = in.builder().temporary();
  emit_comparison(in, in.type(), holds, kDiscard);
  in.assign(in.write(0), kSelect, {in.constant(truth), in.constant(0), holds});
}

void lower_selp(Lowering& in) {
  const Type type = in.type();
  in.assign(in.write(0), kSelect, {in.read(1, type), in.read(2, type), in.read(3)});
}

void lower_slct(Lowering& in) {
  const Type type = in.type();
  const Type tested = in.type();
  const Slot first = in.apply(comparison(tested), {read_float(in, 3, tested, in.accept(".ftz")),
                                                   in.constant(0), in.constant(kGreater | kEqual)});
  in.assign(in.write(0), kSelect, {in.read(1, type), in.read(2, type), first});
}

constexpr Opcode kCompareOpcodes[] = {
    {"setp", lower_setp}, {"set", lower_set}, {"selp", lower_selp}, {"slct", lower_slct}};

}  // namespace

Opcodes compare_opcodes() { return kCompareOpcodes; }

}  // namespace hmr::emulator
