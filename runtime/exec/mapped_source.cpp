#include "exec/cpu/mapped_source.hpp"

#include <mutex>
#include <utility>

#include "exec/cpu/step_chain.hpp"
#include "source/derived_source.hpp"

namespace hmr::detail {
namespace {

class MappedSource final : public DerivedSource {
 public:
  MappedSource(Engine& engine, std::shared_ptr<const Source> input, std::span<const Step> steps)
      : DerivedSource(std::move(input), steps.back().kernel->output),
        batch_bytes_(engine.tuning().batch_bytes),
        steps_(engine, steps) {}

  void stream(std::uint64_t split, Buffer& scratch, const ChunkVisitor& visit) const override {
    std::unique_ptr<BatchBuilder> builder = take_builder();
    const BatchSink pass_on = [&](Batch batch) { visit({.batch = std::move(batch)}, {}); };
    input().stream(split, scratch, [&](const SplitData& chunk, const Locate& locate) {
      steps_.push(0, *builder, chunk, locate, {pass_on});
    });
    const std::scoped_lock lock(mutex_);
    idle_builders_.push_back(std::move(builder));
  }

 private:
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
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<BatchBuilder>> idle_builders_;
};

}  // namespace

std::shared_ptr<const Source> mapped_source(Engine& engine, std::shared_ptr<const Source> input,
                                            std::span<const Step> steps) {
  return std::make_shared<MappedSource>(engine, std::move(input), steps);
}

}  // namespace hmr::detail
