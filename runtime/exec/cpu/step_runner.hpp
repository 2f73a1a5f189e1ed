#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "device/combiner_switch.hpp"
#include "exec/engine.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

// Calls a step's kernel in the variant for this CPU, and keeps the kernel's state for each worker
// slot. Different slots may use it concurrently.
class StepRunner {
 public:
  using Combining = plan::CpuLocalCombiner::Mode;

  StepRunner(Engine& engine, Step step, std::size_t memory_limit,
             Combining combining = Combining::kAlways);
  StepRunner(const StepRunner&) = delete;
  StepRunner& operator=(const StepRunner&) = delete;
  ~StepRunner();

  [[nodiscard]] PhaseLabel label() const;
  [[nodiscard]] bool keeps_state() const { return step_.kernel->open != nullptr; }

  void run(Slot& slot, const Input& input, bool tagged, BatchSink sink) {
    run(slot.index, slot.builder, input, tagged, std::move(sink), {});
  }
  // Writes the rows through `builder`, since an earlier step may still be using the slot's.
  void run(std::size_t slot, BatchBuilder& builder, const Input& input, bool tagged, BatchSink sink,
           const Locate& locate, const BatchAllocator& allocate = {});
  // Emits what the slot's state has aggregated.
  void flush(Slot& slot, bool tagged, BatchSink sink);
  // Frees the slot's state.
  void release(const Slot& slot) { release(slot.index); }
  // Runs the step over all batches and flushes it. The slot's state must be empty.
  std::vector<Batch> reduce(Slot& slot, std::span<const Batch> batches);

  // No task may be running.
  void add_counts_to(Counters& counters) const;

 private:
  struct alignas(Buffer::kAlignment) OfSlot {
    CombinerSwitch combiner;
    void* state = nullptr;
    std::uint64_t pairs = 0;
    std::uint64_t bypassed_pairs = 0;
  };

  void release(std::size_t slot);
  Task task_for(std::size_t slot, const Input& input, Output& output);
  void review_combiner(std::size_t slot, Task& task);

  Step step_;
  CpuVariant variant_;
  Combining combining_;
  std::string place_;
  std::vector<OfSlot> slots_;  // empty if the step keeps no state
};

inline Input input_of(const Batch& batch) {
  return {.range = {}, .text = {}, .batch = batch.view()};
}

}  // namespace hmr::detail
