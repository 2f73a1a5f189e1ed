// What lambdas add to hmr::Counters. It is collected for each task, and takes effect only once that
// task and its phase have succeeded.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

// A stage has few counters, so they are kept in a list. The sums are signed, in two's complement.
struct CounterDeltas {
  std::vector<CounterSum> sums;
  bool has_overflowed = false;

  auto fields() { return std::tie(sums, has_overflowed); }
  void add(CounterSum more);
  CounterDeltas& operator+=(const CounterDeltas& other);
};

// While it lives, what this thread adds to counters goes to `deltas`.
class CounterScope {
 public:
  explicit CounterScope(CounterDeltas& deltas);
  CounterScope(const CounterScope&) = delete;
  CounterScope& operator=(const CounterScope&) = delete;
  ~CounterScope();

 private:
  CounterDeltas* outer_;
};

// Calls `work`, and discards what it adds to counters.
template <class Work>
auto without_counting(const Work& work) {
  CounterDeltas ignored;
  const CounterScope scope(ignored);
  return work();
}

}  // namespace hmr::detail
