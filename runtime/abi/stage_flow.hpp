// What hmrc has derived from a stage's lambdas about the columns of its input. hmrc writes these
// tables at the top of the host file, so this header includes nothing.
#pragma once

namespace hmr::detail {

// One node of a predicate, which is listed in prefix order.
struct PredicateNode {
  // The first two have children. Each of the others tests a column against an operand.
  // NOLINTNEXTLINE(performance-enum-size): std::uint8_t would need a header
  enum Kind {
    kAll,
    kAny,
    kEqual,
    kLess,
    kAtMost,
    kGreater,
    kAtLeast,
    kStartsWith,
    kEndsWith,
    kContains,
  };

  Kind kind = kAll;
  int children = 0;
  bool is_negated = false;
  int column = 0;
  // The operand is an expression of the captures. It is named by its step, counted from the start
  // of the chain, and by its offset in the text of that step's lambda.
  int step = 0;
  unsigned operand = 0;

  bool operator==(const PredicateNode&) const = default;
};

struct StageFlow {
  static constexpr int kComputed = -1;

  // By input column, whether the stage does more with it than copy it. Null if nothing is known.
  const bool* reads = nullptr;
  // By output column, the input column that it is a copy of, or kComputed. Null if all are
  // computed. For a combiner, these are the columns of the pairs that it is given.
  const int* sources = nullptr;
  unsigned outputs = 0;  // the length of `sources`
  // Every row that reaches the sink satisfies it, and the others have no effect. It may be null.
  const PredicateNode* predicate = nullptr;
  // No lambda adds to a counter or can call hmr::fail, so an unwanted row need not be processed.
  bool is_pure = false;
};

// Adds a number to the keys by which a stage finds its flow. hmrc computes the same keys.
constexpr unsigned long long mix_flow_key(unsigned long long key, unsigned long long number) {
  const unsigned long long mixed = (key + number + 1) * 0x9e3779b97f4a7c15;
  return mixed ^ mixed >> 32;
}

}  // namespace hmr::detail
