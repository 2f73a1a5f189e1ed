// Merges the pairs of one bucket on a CPU. If their keys overflow the worker's table, it parts them
// by their hashes first. Either way, a key's values are reduced in the order in which they lie.
#pragma once

#include "exec/cpu/step_runner.hpp"

namespace hmr::detail {

// Different slots may use it at once.
class BucketMerger {
 public:
  BucketMerger(Engine& engine, const Step& merge);

  [[nodiscard]] PhaseLabel label() const { return bounded_.label(); }
  // Gives `sink` each key once.
  void merge(Slot& slot, SpillableBatches pairs, const BatchSink& sink, std::uint64_t depth = 0);

 private:
  std::vector<SpillableBatches> part(Slot& slot, SpillableBatches pairs, std::size_t parts,
                                     std::uint64_t depth);

  ExternalPartitioner room_;
  StepRunner bounded_;
  StepRunner unbounded_;
  StepRunner hasher_;  // passes each pair on, with its key's hash as its tag
};

}  // namespace hmr::detail
