#include "exec/gpu/gpu_pipeline.hpp"

#include <algorithm>

#include "device/variants.hpp"
#include "gpu/assemble.hpp"
#include "gpu/download.hpp"

namespace hmr::detail {

GpuPipeline::GpuPipeline(const Engine& engine, const Source& source, std::span<const Step> steps,
                         const plan::GpuMap& node, const Sink& sink)
    : engine_(engine), source_(source), node_(node), sink_(sink) {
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
  for (DeviceStep& step : steps_)
    step.prepare(stream_slot);  // no input goes up if these do not fit
  DeviceInput input = co_await load(stream_slot, source_, splits);
  for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
    const DeviceOutput between = co_await steps_[i].run(stream_slot, input, 0);
    input = DeviceInput::of(between.batch);
  }
  const DeviceOutput output = co_await steps_.back().run(stream_slot, input, sink_.buckets);
  if (sink_.is_shuffle()) {
    const Order order{splits.begin, 0};
    co_await sink_.take_buckets(stream_slot, exchange, order, output);
  } else if (sink_.residency != nullptr && node_.keeps_output) {
    const DeviceBatch kept = co_await shrink_to_fit(stream_slot, output.batch);
    sink_.residency->add_made(stream_slot, kept, splits.begin);
  } else {
    const std::vector<Batch> pieces = co_await download(stream_slot, output.batch);
    stream_slot.gpu().in_parallel(pieces.size(), [&](std::size_t part) {
      sink_.take(exchange, {splits.begin, part}, pieces[part]);
    });
  }
  made_bytes_ += output.batch.layout.size();
  if (sink_.note_done) sink_.note_done(splits);
}

}  // namespace hmr::detail
