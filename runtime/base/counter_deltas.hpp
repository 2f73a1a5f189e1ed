// What lambdas add to hmr::Counters. It is gathered for each task, and counts only once that task
// and then its phase have succeeded.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

// For the few counters that one stage has. The sums are signed, in two's complement.
struct Tally {
  std::vector<CounterSum> sums;
  bool has_overflowed = false;

  auto fields() { return std::tie(sums, has_overflowed); }
  void add(CounterSum more);
  Tally& operator+=(const Tally& other);
};

// While it lives, what this thread adds to counters goes to `tally`.
class TallyScope {
 public:
  explicit TallyScope(Tally& tally);
  TallyScope(const TallyScope&) = delete;
  TallyScope& operator=(const TallyScope&) = delete;
  ~TallyScope();

 private:
  Tally* outer_;
};

// Calls `work`, and forgets what it adds.
template <class Work>
auto without_counting(const Work& work) {
  Tally ignored;
  const TallyScope scope(ignored);
  return work();
}

}  // namespace hmr::detail
