#include "exec/gpu/gpu_pipeline.hpp"

namespace hmr::detail {

GpuPipeline::GpuPipeline(const Engine& engine, const Source& source, const plan::Work& map,
                         Sink& sink)
    : engine_(engine),
      source_(source),
      map_(map),
      sink_(sink),
      buckets_(sink.routing().buckets),
      steps_(engine, map.steps) {}

GpuWork GpuPipeline::work(Partition window, bool follows_gpus) {
  const std::uint64_t most = splits_that_fit(engine_, source_.split_bytes(), map_.task_bytes);
  GpuWork work{share_with_gpus(engine_, map_.use, window.size(), most)};
  if (const auto* stored = dynamic_cast<const StoredBatches*>(&source_.origin());
      stored != nullptr && follows_gpus) {
    reserve_resident(work.sharing, *stored, engine_.rank(), window, most);
  }
  work.lambdas = steps_.lines();
  work.run = [this](Partition splits, StreamSlot& stream_slot, Exchange& exchange) {
    return run(splits, stream_slot, exchange);
  };
  return work;
}

Async<> GpuPipeline::run(Partition splits, StreamSlot& stream_slot, Exchange& exchange) {
  const DeviceOutput output = co_await steps_.run(stream_slot, source_, splits, buckets_);
  const Order order{splits.begin, 0};
  co_await sink_.add_from_gpu(stream_slot, exchange, order, output);
  made_bytes_ += output.batch.layout.size();
  sink_.note_done(splits);
}

}  // namespace hmr::detail
