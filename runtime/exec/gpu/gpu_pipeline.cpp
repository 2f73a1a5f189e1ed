#include "exec/gpu/gpu_pipeline.hpp"

#include <algorithm>

#include "device/variants.hpp"
#include "gpu/assemble.hpp"
#include "gpu/download.hpp"

namespace hmr::detail {

GpuPipeline::GpuPipeline(const Engine& engine, const Source& source, std::span<const Step> steps,
                         const plan::GpuMap& node, const Outlet& outlet)
    : engine_(engine), source_(source), node_(node), outlet_(outlet) {
  for (const Step& step : steps) {
    steps_.emplace_back(step, *find_device_kernel(*step.kernel), engine.feeders().size());
  }
}

GpuWork GpuPipeline::work(DeviceUse use, Partition window, bool follows_gpus) {
  const std::uint64_t most = splits_that_fit(engine_, source_.split_bytes(), node_.task_bytes);
  GpuWork work{share_with_gpus(engine_, use, window.size(), most)};
  if (const auto* stored = dynamic_cast<const Stored*>(&source_);
      stored != nullptr && follows_gpus) {
    reserve_resident(work.sharing, *stored, engine_.rank(), window, most);
  }
  for (const DeviceStep& step : steps_) {
    work.lambdas.insert(work.lambdas.end(), step.lines().begin(), step.lines().end());
  }
  work.run = [this](Partition splits, GpuLane& lane, Exchange& exchange) {
    return run(splits, lane, exchange);
  };
  return work;
}

Async<> GpuPipeline::run(Partition splits, GpuLane& lane, Exchange& exchange) {
  for (DeviceStep& step : steps_) step.prepare(lane);  // no input goes up if these do not fit
  DeviceInput input = co_await load(lane, source_, splits);
  for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
    const DeviceOutput between = co_await steps_[i].run(lane, input, 0);
    input = DeviceInput::of(between.batch);
  }
  const DeviceOutput output = co_await steps_.back().run(lane, input, outlet_.buckets);
  if (outlet_.is_shuffle()) {
    const Order order{splits.begin, 0};
    co_await outlet_.take_buckets(lane, exchange, order, output);
  } else if (outlet_.residency != nullptr && node_.keeps_output) {
    const DeviceBatch kept = co_await shrink_to_fit(lane, output.batch);
    outlet_.residency->add_made(lane, kept, splits.begin);
  } else {
    const std::vector<Batch> pieces = co_await download(lane, output.batch);
    lane.gpu().in_parallel(pieces.size(), [&](std::size_t part) {
      outlet_.take(exchange, {splits.begin, part}, pieces[part]);
    });
  }
  made_bytes_ += output.batch.layout.size();
  if (outlet_.note_done) outlet_.note_done(splits);
}

}  // namespace hmr::detail
