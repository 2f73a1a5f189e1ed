// What a stage does with the columns of its input, as <hmr/abi/stage_flow.hpp> will tell the
// runtime.
#pragma once

#include <cstdint>
#include <vector>

#include <hmr/abi/stage_flow.hpp>

namespace hmrc {

using hmr::detail::PredicateNode;

// Its nodes in prefix order. The default is true for every row.
struct Predicate {
  std::vector<PredicateNode> nodes{{PredicateNode::kAll}};

  static Predicate constant(bool holds);
  // `kind` is kAll or kAny. The result is flat, and has no constant parts.
  static Predicate combine(PredicateNode::Kind kind, const Predicate& a, const Predicate& b);

  [[nodiscard]] bool is_constant() const;
};

struct StageFlow {
  static constexpr int kComputed = hmr::detail::StageFlow::kComputed;

  std::uint64_t shape = 0;
  std::uint64_t columns = 0;
  std::vector<bool> reads{};
  std::vector<int> sources{};
  Predicate predicate{};
  bool is_pure = false;

  // Keeps only what also holds for another stage with the same two keys.
  void merge(const StageFlow& other);
};

}  // namespace hmrc
