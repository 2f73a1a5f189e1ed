// Merges the pairs of one bucket on a CPU. If their keys overflow the worker's table, it first
// divides them by hash. Either way, a key's values are reduced in their order. Different slots may
// call it at once.
#pragma once

#include <cstdint>

#include "exec/cpu/step_runner.hpp"

namespace hmr::detail {

class BucketMerger {
 public:
  BucketMerger(Engine& engine, const Step& merge, const Keying& keying);

  [[nodiscard]] PhaseLabel label() const { return bounded_.label(); }

  // Gives `sink` one pair for each key.
  void merge(Slot& slot, SpillableBatches pairs, const BatchSink& sink, std::uint64_t depth = 0);

 private:
  ExternalPartitioner partitioner_;
  Keying keying_;
  StepRunner bounded_;
  StepRunner unbounded_;
};

}  // namespace hmr::detail
