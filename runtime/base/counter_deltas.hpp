// What lambdas add to hmr::Counters. It is gathered for each task, and counts only once that task
// and then its phase have succeeded.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

// For the few counters that one stage has. The sums are signed, in two's complement.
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

// Calls `work`, and forgets what it adds.
template <class Work>
auto without_counting(const Work& work) {
  CounterDeltas ignored;
  const CounterScope scope(ignored);
  return work();
}

}  // namespace hmr::detail
