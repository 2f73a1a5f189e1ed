#include "exec/cpu/step_runner.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/crash.hpp"
#include "device/variants.hpp"
#include "plan/lambdas.hpp"

namespace hmr::detail {

namespace {
constexpr std::uint64_t kNoPosition = UINT64_MAX;

std::string place_of_lambdas(const Step& step) {
  std::vector<SourceLine> lines;
  for (const LambdaUse& use : plan::lambdas_of({&step, 1})) lines.push_back(use.line);
  return lines.empty() ? "the operator at " + to_string(step.line) : name_lambdas(lines);
}

}  // namespace

StepRunner::StepRunner(Engine& engine, Step step, std::size_t memory_limit, Combining combining)
    : step_(std::move(step)),
      variant_(choose_variant(*step_.kernel, engine.cpu_variant())),
      combining_(combining),
      place_(place_of_lambdas(step_)),
      slots_(
          keeps_state() ? engine.funnel().slots().size() : 0,
          {{memory_limit, combining == Combining::kAlways || combining == Combining::kAdaptive}}) {}

StepRunner::~StepRunner() {
  for (const OfSlot& slot : slots_) step_.kernel->close(slot.state);
}

PhaseLabel StepRunner::label() const {
  return {.name = fmt::format("{} at {}", step_.kernel->name, to_string(step_.line)),
          .cpu_variant = variant_,
          .has_cuda_kernel = find_device_kernel(*step_.kernel) != nullptr,
          .is_fused = true};
}

void StepRunner::run(std::size_t slot, BatchBuilder& builder, const Input& input, bool tagged,
                     BatchSink sink, const Locate& locate, const BatchAllocator& allocate) {
  const Kernel& kernel = *step_.kernel;
  const Projection projection{&step_.wanted, kernel.leaves_copies ? kernel.flow.sources : nullptr,
                              input.batch};
  Output& output = builder.start(kernel.output, tagged, std::move(sink), projection, allocate);
  if (kernel.keeps_count) builder.expect(input.range.count + input.batch.rows);
  Task task = task_for(slot, input, output);
  try {
    const CrashScope scope(place_);
    step_.kernel->run.at(static_cast<std::size_t>(variant_))(step_.stage.get(), task);
  } catch (...) {
    current_fault(locate && task.failed_at != kNoPosition ? locate(task.failed_at) : "", step_.line)
        .raise();
  }
  if (task.combined.pairs != 0) review_combiner(slot, task);
  builder.finish();
}

void StepRunner::flush(Slot& slot, bool tagged, BatchSink sink) {
  if (!keeps_state()) return;
  Output& output = slot.builder.start(step_.kernel->output, tagged, std::move(sink));
  Task task = task_for(slot.index, {}, output);
  step_.kernel->flush(step_.stage.get(), task);
  slot.builder.finish();
}

void StepRunner::release(std::size_t slot) {
  if (keeps_state()) step_.kernel->close(std::exchange(slots_[slot].state, nullptr));
}

std::vector<Batch> StepRunner::reduce(Slot& slot, std::span<const Batch> batches) {
  std::vector<Batch> made;
  const BatchSink keep = [&](Batch batch) { made.push_back(std::move(batch)); };
  for (const Batch& batch : batches) run(slot, input_of(batch), false, keep);
  flush(slot, false, keep);
  return made;
}

void StepRunner::add_counts_to(Counters& counters) const {
  for (const OfSlot& slot : slots_) {
    counters.pairs += slot.pairs;
    counters.bypassed_pairs += slot.bypassed_pairs;
  }
}

Task StepRunner::task_for(std::size_t slot, const Input& input, Output& output) {
  if (!keeps_state()) return {input, &output, nullptr, kNoPosition};
  OfSlot& own = slots_[slot];
  if (own.state == nullptr) {
    own.state = step_.kernel->open(step_.stage.get(), own.combiner.table_bytes());
  }
  return {input, &output, own.state, kNoPosition,
          combining_ == Combining::kNever ? UINT64_MAX : own.combiner.bypass_mask()};
}

void StepRunner::review_combiner(std::size_t slot, Task& task) {
  OfSlot& own = slots_[slot];
  own.pairs += task.combined.pairs;
  if (!own.combiner.is_on()) own.bypassed_pairs += task.combined.pairs;
  if (combining_ == Combining::kAlways || combining_ == Combining::kNever) return;
  if (own.combiner.review(task.combined)) {
    step_.kernel->flush(step_.stage.get(), task);
    release(slot);
  }
}

}  // namespace hmr::detail
