// Runs a chunk of records through consecutive steps. Different slots may use it concurrently.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "exec/cpu/step_runner.hpp"

namespace hmr::detail {

class StepChain {
 public:
  // Where the last step's batches go.
  struct Destination {
    const BatchSink& take;
    bool is_tagged = false;
    BatchAllocator allocate{};
  };

  StepChain(Engine& engine, std::span<const Step> steps, std::size_t memory_limit = SIZE_MAX,
            StepRunner::Combining combining = StepRunner::Combining::kAlways);

  [[nodiscard]] bool is_empty() const { return steps_.empty(); }
  [[nodiscard]] StepRunner& last() { return steps_.back(); }
  [[nodiscard]] const StepRunner& last() const { return steps_.back(); }

  // `slot` matters only to a step that keeps state.
  void push(std::size_t slot, BatchBuilder& builder, const SplitData& chunk, const Locate& locate,
            const Destination& destination);

 private:
  struct Pass {
    std::size_t slot;
    const Locate& locate;
    const Destination& destination;
  };

  // Runs the steps from number `first` on over `inputs`.
  void push_from(const Pass& pass, std::size_t first, std::vector<Input> inputs,
                 std::uint64_t input_bytes, BatchBuilder& builder);

  std::uint64_t batch_bytes_;
  std::uint64_t most_growth_;  // how far a step's output may outgrow its input; see `push_from`
  std::deque<StepRunner> steps_;
};

}  // namespace hmr::detail
