#include "operators/aggregate/reduce_by_key.hpp"

#include <atomic>
#include <memory>
#include <utility>

#include "exec/store_sink.hpp"
#include "operators/aggregate/bucket_merger.hpp"
#include "operators/aggregate/combined_pairs.hpp"
#include "operators/aggregate/node_combine.hpp"
#include "operators/sort/sort.hpp"
#include "plan/predict.hpp"

namespace hmr::detail {
namespace {

// The phase that merges the buckets, on CPUs and GPUs.
class MergePhase {
 public:
  MergePhase(Engine& engine, const plan::Stage& stage, CombinedPairs& pairs)
      : engine_(engine),
        reduce_(stage.reduce_work()),
        pairs_(pairs),
        buckets_(stage.shuffle_node().buckets),
        on_cpu_(engine, reduce_.steps.front(), stage.keying),
        result_(engine, stage.schema, true) {}

  DatasetPtr run(const Counters& of_map) {
    const bool is_on_gpus = of_map.traffic.device_to_host_bytes < of_map.made_bytes / 2 &&
                            of_map.gpu_effort.splits > of_map.cpu_effort.splits;
    const plan::Input input{buckets_, of_map.made_bytes, is_on_gpus ? 0.0 : 1.0};
    PhaseWork work{
        .label = on_cpu_.label(),
        .splits = pairs_.shuffle().tasks(),
        .run = std::bind_front(&MergePhase::merge_on_cpu, this),
        .forecast = plan::predict(reduce_.key, input, engine_.context()),
        .add_counts_to = [this](Counters& counters) { counters.made_bytes = made_bytes_; }};
    // A GPU's task needs all its pairs and its result in memory at once.
    const bool fits = of_map.made_bytes / engine_.size() <= engine_.budget().for_records / 2;
    if (reduce_.uses_gpus() && fits) work.gpu = gpu_work();

    const Counters total = run_phase(engine_, work);
    engine_.learn(reduce_.key, input, total, !reduce_.is_placed);
    DatasetPtr merged = result_.finish(total);
    merged->partitioning = {buckets_, true};
    return merged;
  }

 private:
  GpuWork gpu_work() {
    on_gpu_ = std::make_unique<DeviceStep>(reduce_.steps.front(), engine_.gpu_executors().size());
    GpuSharing sharing = share_with_gpus(engine_, reduce_.use, buckets_, buckets_);
    sharing.reserved = pairs_.gpu_reservations(sharing.splits_per_task);
    return {std::move(sharing), on_gpu_->lines(),
            [this](Partition buckets, StreamSlot& stream_slot, Exchange& /*exchange*/) {
              return merge_on_gpu(buckets, stream_slot);
            }};
  }

  void merge_on_cpu(std::uint64_t bucket, Slot& slot, Exchange& exchange) {
    SpillableBatches pairs = pairs_.shuffle().take(bucket);
    if (pairs.rows() == 0) return;
    Order order{bucket, 0};
    on_cpu_.merge(slot, std::move(pairs), [&](const Batch& batch) {
      made_bytes_ += batch.bytes().size();
      result_.add(exchange, order, batch);
      ++order.part;
    });
  }

  // No key is in two buckets, so a run of buckets can share one table. A single part that is still
  // on a GPU came out of one table, and needs no merge.
  Async<> merge_on_gpu(Partition buckets, StreamSlot& stream_slot) {
    const std::vector<BatchPart> parts = pairs_.shuffle().peek(buckets, Shuffle::kByWriter);
    DeviceBatch pairs = co_await assemble(stream_slot, pairs_.shuffle().schema(), parts);
    const bool is_merged = parts.size() == 1 && std::holds_alternative<DeviceSlice>(parts.front());
    if (!is_merged && pairs.rows() != 0) {
      const DeviceInput input = DeviceInput::of(pairs);
      const DeviceOutput merged = co_await on_gpu_->run(stream_slot, input, 1);
      pairs = co_await shrink_to_fit(stream_slot, merged.batch);
    } else {
      co_await stream_slot.drained();
    }
    result_.keep_on_gpu(stream_slot, pairs, buckets.begin);
    made_bytes_ += pairs.layout.size();
    pairs_.shuffle().drop(buckets);
  }

  Engine& engine_;
  const plan::Work& reduce_;
  CombinedPairs& pairs_;
  std::uint32_t buckets_;
  BucketMerger on_cpu_;
  std::unique_ptr<DeviceStep> on_gpu_;
  StoreSink result_;
  std::atomic<std::uint64_t> made_bytes_ = 0;
};

}  // namespace

DatasetPtr reduce_by_key(Engine& engine, plan::Stage stage) {
  CombinedPairs pairs(engine, stage);
  const Counters of_map = run_maps(engine, stage, pairs);
  stage.scan = {};  // the input may now be freed
  flush_node_buffers(engine, stage, pairs, of_map.node_combine_bytes);
  DatasetPtr merged = MergePhase(engine, stage, pairs).run(of_map);

  if (!stage.is_reproducible && !stage.order_is_observed) return merged;
  OperatorContext context{engine, stage.output, stage.schema};
  // Only pairs that GPUs have merged are sorted there.
  if (merged->share_on_gpus != 0) context.devices = stage.reduce_work();
  context.input.absent_share = 1 - merged->share_on_gpus;
  return sort_by_keys(context, stage.keying, std::move(merged));
}

}  // namespace hmr::detail
