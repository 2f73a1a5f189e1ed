#include "engine/gpu_pipeline.hpp"

#include <algorithm>

#include "device/variants.hpp"

namespace hmr::detail {

GpuPipeline::GpuPipeline(const Engine& engine, const Pipeline& pipeline, const Outlet& outlet)
    : engine_(engine), source_(*pipeline.source), outlet_(outlet) {
  for (const Step& step : pipeline.steps) {
    steps_.emplace_back(step, *find_device_kernel(*step.kernel), engine.feeders().size());
  }
}

GpuWork GpuPipeline::work(Partition window) {
  const Tuning& tuning = engine_.tuning();
  // A file passes through the host's memory and over the bus, where small tasks overlap best.
  const std::uint64_t task_bytes =
      source_.has_places() ? tuning.streamed_task_bytes : tuning.stored_task_bytes;
  const std::uint64_t most = splits_that_fit(engine_, source_.split_bytes(), task_bytes);
  GpuWork work{share_with_gpus(engine_, demanded_use(engine_), window.size(), most)};
  if (const auto* stored = dynamic_cast<const Stored*>(&source_)) {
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
  } else if (outlet_.residency != nullptr) {
    outlet_.residency->add_made(lane, output.batch, splits.begin);
  } else {
    const std::vector<Batch> pieces = co_await download(lane, output.batch);
    lane.gpu().in_parallel(pieces.size(), [&](std::size_t part) {
      outlet_.take(exchange, {splits.begin, part}, pieces[part]);
    });
  }
}

}  // namespace hmr::detail
