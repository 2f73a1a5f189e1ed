#include "exec/gpu/gpu_pipeline.hpp"

#include <algorithm>

#include "device/variants.hpp"
#include "gpu/load.hpp"

namespace hmr::detail {

GpuPipeline::GpuPipeline(const Engine& engine, const Source& source, std::span<const Step> steps,
                         const plan::GpuMap& node, Sink& sink)
    : engine_(engine), source_(source), node_(node), sink_(sink), buckets_(sink.routing().buckets) {
  for (const Step& step : steps) {
    steps_.emplace_back(step, *find_device_kernel(*step.kernel), engine.gpu_executors().size());
  }
}

GpuWork GpuPipeline::work(DeviceUse use, Partition window, bool follows_gpus) {
  const std::uint64_t most = splits_that_fit(engine_, source_.split_bytes(), node_.task_bytes);
  GpuWork work{share_with_gpus(engine_, use, window.size(), most)};
  if (const auto* stored = dynamic_cast<const StoredBatches*>(&source_);
      stored != nullptr && follows_gpus) {
    reserve_resident(work.sharing, *stored, engine_.rank(), window, most);
  }
  for (const DeviceStep& step : steps_) {
    work.lambdas.insert(work.lambdas.end(), step.lines().begin(), step.lines().end());
  }
  work.run = [this](Partition splits, StreamSlot& stream_slot, Exchange& exchange) {
    return run(splits, stream_slot, exchange);
  };
  return work;
}

Async<> GpuPipeline::run(Partition splits, StreamSlot& stream_slot, Exchange& exchange) {
  // The captures are uploaded first, so that no input is uploaded in vain if they do not fit.
  for (DeviceStep& step : steps_) step.prepare(stream_slot);
  DeviceInput input = co_await load(stream_slot, source_, splits);
  for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
    const DeviceOutput between = co_await steps_[i].run(stream_slot, input, 0);
    input = DeviceInput::of(between.batch);
  }
  const DeviceOutput output = co_await steps_.back().run(stream_slot, input, buckets_);
  const Order order{splits.begin, 0};
  co_await sink_.add_from_gpu(stream_slot, exchange, order, output);
  made_bytes_ += output.batch.layout.size();
  sink_.note_done(splits);
}

}  // namespace hmr::detail
