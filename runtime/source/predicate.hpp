// A condition on a record's columns that a scan can evaluate without the user's code. It is implied
// by the filters that it was derived from, which still run on the rows that pass it.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include <hmr/abi/stage_flow.hpp>
#include <hmr/runtime/operand.hpp>

namespace hmr::detail {

// The default is true for every row.
struct Predicate {
  PredicateNode::Kind kind = PredicateNode::kAll;
  std::vector<Predicate> children{};
  // The rest is for a test of a column.
  bool is_negated = false;
  std::size_t column = 0;
  Operand operand{};

  // `kind` is kAll or kAny. Parts that are always true are simplified away.
  static Predicate of(PredicateNode::Kind kind, std::vector<Predicate> parts);

  [[nodiscard]] bool is_test() const { return kind > PredicateNode::kAny; }
  [[nodiscard]] bool is_true() const { return kind == PredicateNode::kAll && children.empty(); }

  // Evaluates it, given the outcome of each of its tests.
  template <class Outcome>
  [[nodiscard]] bool holds(const Outcome& outcome_of) const {
    if (is_test()) return outcome_of(*this);
    const auto of_child = [&](const Predicate& child) { return child.holds(outcome_of); };
    return kind == PredicateNode::kAll ? std::ranges::all_of(children, of_child)
                                       : std::ranges::any_of(children, of_child);
  }

  // Replaces each test by what `replace` returns for it. Negations are only on tests, so replacing
  // one by true gives a predicate that this one implies.
  [[nodiscard]] Predicate rewritten(const std::function<Predicate(Predicate test)>& replace) const;
};

}  // namespace hmr::detail
