#include "exec/gpu/device_step_chain.hpp"

#include "gpu/load.hpp"

namespace hmr::detail {

DeviceStepChain::DeviceStepChain(const Engine& engine, std::span<const Step> steps) {
  for (const Step& step : steps) steps_.emplace_back(step, engine.gpu_executors().size());
}

Async<DeviceOutput> DeviceStepChain::run(StreamSlot& stream_slot, const Source& source,
                                         Partition splits, std::uint32_t buckets) {
  // The captures are uploaded first, so that no input is uploaded in vain if they do not fit.
  for (DeviceStep& step : steps_) step.prepare(stream_slot);
  if (steps_.empty()) {
    const DeviceInput input = co_await load(stream_slot, source, splits);
    co_await stream_slot.drained();
    co_return DeviceOutput{input.rows()};
  }
  DeviceInput input = co_await load_for_typed_kernel(stream_slot, source, splits);
  for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
    const DeviceOutput between = co_await steps_[i].run(stream_slot, input, 0);
    input = DeviceInput::of(between.batch);
  }
  co_return co_await steps_.back().run(stream_slot, input, buckets);
}

std::vector<SourceLine> DeviceStepChain::lines() const {
  std::vector<SourceLine> all;
  for (const DeviceStep& step : steps_)
    all.insert(all.end(), step.lines().begin(), step.lines().end());
  return all;
}

}  // namespace hmr::detail
