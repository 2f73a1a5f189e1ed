// What a chain of steps does to its records, as far as the loops and the planner need to know.
// Every step declares a `kTraits`, and there is no default, so a new step cannot leave it out.
#pragma once

#include <hmr/abi/device_kernel.hpp>

namespace hmr::detail {

struct StepTraits {
  enum Keys : bool { kChangesKeys, kKeepsKeys };

  constexpr StepTraits(Yield yield, Keys keys) : yield(yield), keys(keys) {}

  // Returns the traits of this chain with one more step after it.
  [[nodiscard]] constexpr StepTraits then(Yield next_yield, Keys next_keys) const {
    return {yield > next_yield ? yield : next_yield, keys == kKeepsKeys ? next_keys : keys};
  }

  Yield yield;
  // kKeepsKeys means that a pair keeps its key, and does not become two pairs. A partitioned
  // dataset then stays partitioned.
  Keys keys;
};

template <class Steps>
inline constexpr Yield kYield = Steps::kTraits.yield;

}  // namespace hmr::detail
