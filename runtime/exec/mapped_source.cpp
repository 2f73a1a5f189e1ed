#include "exec/mapped_source.hpp"

#include <mutex>
#include <optional>
#include <utility>

#include "exec/cpu/step_chain.hpp"
#include "exec/gpu/device_step_chain.hpp"
#include "plan/lambdas.hpp"
#include "source/derived_source.hpp"

namespace hmr::detail {
namespace {

class MappedSource final : public DerivedSource, public DeviceSource {
 public:
  MappedSource(Engine& engine, std::shared_ptr<const Source> input, std::span<const Step> steps,
               bool has_kernels)
      : DerivedSource(std::move(input), steps.back().kernel->output),
        batch_bytes_(engine.tuning().batch_bytes),
        steps_(engine, steps) {
    if (has_kernels) on_gpus_.emplace(engine, steps);
    if (steps.size() == 1 && plan::only_copies(*steps.front().kernel))
      copying_step_ = steps.front();
  }

  void stream(std::uint64_t split, Buffer& scratch, const ChunkVisitor& visit) const override {
    if (copying_step_) return stream_borrowed(*copying_step_, split, scratch, visit);
    std::unique_ptr<BatchBuilder> builder = take_builder();
    const BatchSink pass_on = [&](Batch batch) { visit({.batch = std::move(batch)}, {}); };
    input().stream(split, scratch, [&](const SplitData& chunk, const Locate& locate) {
      steps_.push(0, *builder, chunk, locate, {pass_on});
    });
    const std::scoped_lock lock(mutex_);
    idle_builders_.push_back(std::move(builder));
  }

  [[nodiscard]] bool has_kernels() const override { return on_gpus_.has_value(); }

  Async<DeviceInput> load_on_gpu(StreamSlot& stream_slot, Partition splits) const override {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it has kernels
    const DeviceOutput output = co_await on_gpus_->run(stream_slot, input(), splits, 0);
    co_return DeviceInput::of(output.batch);
  }

 private:
  void stream_borrowed(const Step& step, std::uint64_t split, Buffer& scratch,
                       const ChunkVisitor& visit) const {
    input().stream(split, scratch, [&](const SplitData& chunk, const Locate& /*locate*/) {
      if (!chunk.batch || chunk.batch->rows() == 0) return;
      const Kernel& kernel = *step.kernel;
      visit({.batch = chunk.batch->borrow_columns(kernel.output, kernel.flow.sources, step.wanted)},
            {});
    });
  }

  // The slot's own builder is in use by the steps that read this source.
  std::unique_ptr<BatchBuilder> take_builder() const {
    const std::scoped_lock lock(mutex_);
    if (idle_builders_.empty()) return std::make_unique<BatchBuilder>(batch_bytes_);
    std::unique_ptr<BatchBuilder> builder = std::move(idle_builders_.back());
    idle_builders_.pop_back();
    return builder;
  }

  std::size_t batch_bytes_;
  mutable StepChain steps_;
  std::optional<Step> copying_step_;  // set if it is the only step, and only copies columns
  mutable std::optional<DeviceStepChain> on_gpus_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<BatchBuilder>> idle_builders_;
};

}  // namespace

std::shared_ptr<const Source> mapped_source(Engine& engine, std::shared_ptr<const Source> input,
                                            std::span<const Step> steps, bool has_kernels) {
  return std::make_shared<MappedSource>(engine, std::move(input), steps, has_kernels);
}

}  // namespace hmr::detail
