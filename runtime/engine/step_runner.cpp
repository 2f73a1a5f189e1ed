#include "engine/step_runner.hpp"

#include <fmt/core.h>

#include <utility>

#include "device/variants.hpp"

namespace hmr::detail {

namespace {
constexpr std::uint64_t kNoPosition = UINT64_MAX;
}

StepRunner::StepRunner(Engine& engine, Step step, std::size_t memory_limit)
    : step_(std::move(step)),
      variant_(choose_variant(*step_.kernel, engine.cpu_variant())),
      memory_limit_(memory_limit),
      states_(keeps_state() ? engine.funnel().slots().size() : 0) {}

StepRunner::~StepRunner() {
  for (void* state : states_) step_.kernel->close(state);
}

PhaseLabel StepRunner::label() const {
  return {.name = fmt::format("{} at {}", step_.kernel->name, to_string(step_.line)),
          .cpu_variant = variant_,
          .has_cuda_kernel = find_device_kernel(*step_.kernel) != nullptr};
}

void StepRunner::run(Slot& slot, const Input& input, bool tagged, BatchSink sink,
                     const Locate& locate) {
  Output& output = slot.builder.start(step_.kernel->output, tagged, std::move(sink));
  Task task{input, &output, state_of(slot), kNoPosition};
  try {
    step_.kernel->run.at(static_cast<std::size_t>(variant_))(step_.stage.get(), task);
  } catch (...) {
    current_fault(locate && task.failed_at != kNoPosition ? locate(task.failed_at) : "").raise();
  }
  slot.builder.finish();
}

void StepRunner::flush(Slot& slot, bool tagged, BatchSink sink) {
  if (!keeps_state()) return;
  Output& output = slot.builder.start(step_.kernel->output, tagged, std::move(sink));
  Task task{{}, &output, state_of(slot), kNoPosition};
  step_.kernel->flush(step_.stage.get(), task);
  slot.builder.finish();
}

void StepRunner::release(const Slot& slot) {
  if (keeps_state()) step_.kernel->close(std::exchange(states_[slot.index], nullptr));
}

void* StepRunner::state_of(const Slot& slot) {
  if (!keeps_state()) return nullptr;
  void*& state = states_[slot.index];
  if (state == nullptr) state = step_.kernel->open(step_.stage.get(), memory_limit_);
  return state;
}

}  // namespace hmr::detail
