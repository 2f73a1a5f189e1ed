// The aggregates of hmr::agg that need a CPU, because their state grows or because they read whole
// groups. <hmr/core/aggregators.hpp> describes their members.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include <hmr/core/aggregators.hpp>
#include <hmr/core/hash.hpp>
#include <hmr/cpu/quantile.hpp>
#include <hmr/runtime/distinct_sketch.hpp>

namespace hmr::detail {

template <class R>
struct ApproxCountDistinctOf : AggregatorOf<R> {
  using Input = std::uint64_t;
  using State = DistinctSketch;
  static constexpr Aggregation kAggregation = Aggregation::kGrowingState;
  static constexpr bool kIsPortable = false;

  static Input take(const auto& value) { return detail::hash_key(value); }
  static State zero(AggregateArgument /*argument*/) { return {}; }
  static void add(State& state, Input hash) { add_to_sketch(state, hash); }
  static void merge(State& state, const State& other) { merge_sketches(state, other); }
  static std::int64_t finish(const State& state) { return estimate_distinct(state); }
};

// The state is how many values are wanted, and a heap of them with the least on top.
template <class R>
struct TopOf : AggregatorOf<R> {
  using Input = typename AggregatorOf<R>::Value;
  using State = std::pair<std::uint64_t, std::vector<Input>>;
  static constexpr Aggregation kAggregation = Aggregation::kGrowingState;
  static constexpr bool kIsPortable = false;

  static Input take(const Input& value) { return value; }
  static State zero(AggregateArgument argument) { return {argument.count, {}}; }
  static void add(State& state, const Input& input) {
    auto& [wanted, heap] = state;
    if (heap.size() == wanted) {
      if (wanted == 0 || !kIsGreater(input, heap.front())) return;
      std::pop_heap(heap.begin(), heap.end(), kIsGreater);
      heap.pop_back();
    }
    heap.push_back(input);
    std::push_heap(heap.begin(), heap.end(), kIsGreater);
  }
  static void merge(State& state, const State& other) {
    for (const Input& input : other.second) add(state, input);
  }
  static std::vector<Input> finish(const State& state) {
    std::vector<Input> values = state.second;
    std::sort_heap(values.begin(), values.end(), kIsGreater);
    return values;
  }

 private:
  static constexpr auto kIsGreater = [](const Input& a, const Input& b) {
    return detail::compare_keys<Comparing::kForOrder>(a, b) > 0;
  };
};

// The state is the fraction, and the number of values.
template <class R>
struct QuantileOf : StatisticOf<R> {
  using State = std::pair<double, std::uint64_t>;
  static constexpr Aggregation kAggregation = Aggregation::kWholeGroup;
  static constexpr bool kIsPortable = false;

  static State zero(AggregateArgument argument) { return {argument.fraction, 0}; }
  static void add(State& state, double /*input*/) { ++state.second; }
  static double finish(const State& /*state*/) { return std::numeric_limits<double>::quiet_NaN(); }
  template <class ForEach>
  static double finish(const State& state, const ForEach& for_each_input) {
    return state.second == 0 ? finish(state)
                             : quantile_of(for_each_input, state.second, state.first);
  }
};

}  // namespace hmr::detail
