#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/engine.hpp"

namespace hmr::detail {

// Where the record at a position of the input came from, for an error message.
using Locate = std::function<std::string(std::uint64_t position)>;

// Calls a step's kernel, in the variant for this CPU, and keeps its state for each slot.
// Different slots may use it at once.
class StepRunner {
 public:
  StepRunner(Engine& engine, Step step, std::size_t memory_limit);
  StepRunner(const StepRunner&) = delete;
  StepRunner& operator=(const StepRunner&) = delete;
  ~StepRunner();

  [[nodiscard]] PhaseLabel label() const;
  [[nodiscard]] bool keeps_state() const { return step_.kernel->open != nullptr; }

  void run(Slot& slot, const Input& input, bool tagged, BatchSink sink, const Locate& locate = {});
  // Writes out what the slot's state has gathered.
  void flush(Slot& slot, bool tagged, BatchSink sink);
  // Frees the slot's state.
  void release(const Slot& slot);

 private:
  void* state_of(const Slot& slot);

  Step step_;
  CpuVariant variant_;
  std::size_t memory_limit_;
  std::vector<void*> states_;
};

inline Input input_of(const Batch& batch) {
  return {.range = {}, .text = {}, .batch = batch.view()};
}

}  // namespace hmr::detail
