#include "operators/aggregate/reduce_by_key.hpp"

#include <atomic>
#include <utility>

#include "device/variants.hpp"
#include "exec/cpu/step_runner.hpp"
#include "operators/aggregate/bucket_merger.hpp"
#include "operators/aggregate/combined_pairs.hpp"
#include "operators/aggregate/node_combine.hpp"
#include "operators/arrange.hpp"
#include "plan/predict.hpp"

namespace hmr::detail {
namespace {

Sink shuffle_into(Buckets& buckets, ExchangeOptions exchange_options) {
  return {
      .name = "shuffle",
      .take = {},
      .buckets = buckets.count(),
      .take_bundle = [&](Exchange& out, Order order,
                         std::span<const Batch> bundle) { buckets.send(out, order, bundle); },
      .take_buckets =
          [&](StreamSlot& stream_slot, Exchange& out, Order order, const DeviceOutput& output) {
            return buckets.send(stream_slot, out, order, output);
          },
      .exchange_options = std::move(exchange_options),
      .receiver = buckets.receiver(),
      .deltas = [&](Counters& counters) { counters.withheld_bytes = buckets.withheld().bytes(); }};
}

class Merger {
 public:
  Merger(Engine& engine, const plan::ReduceWork& reduce, Buckets& buckets)
      : engine_(engine),
        reduce_(reduce),
        buckets_(buckets),
        on_cpu_(engine, reduce.steps.front()),
        made_(engine.buffer_manager(), SpillArena::kPersistent) {}

  std::shared_ptr<MaterializedDataset> run(const Counters& of_map) {
    const bool is_on_gpus = of_map.traffic.device_to_host_bytes < of_map.made_bytes / 2 &&
                            of_map.gpu_effort.splits > of_map.cpu_effort.splits;
    const plan::Input input{buckets_.count(), of_map.made_bytes, is_on_gpus ? 0.0 : 1.0};
    PhaseWork work{.label = on_cpu_.label(),
                   .splits = buckets_.runs(),
                   .run = [this](std::uint64_t bucket, Slot& slot,
                                 Exchange& /*out*/) { merge_on_cpu(bucket, slot); },
                   .forecast = plan::predict(reduce_.key, input, engine_.context()),
                   .deltas = [this](Counters& counters) { counters.made_bytes = made_bytes_; }};
    // A GPU's task has all its pairs in memory at once, and so has its result.
    const bool fits = of_map.made_bytes / engine_.size() <= engine_.budget().for_records / 2;
    if (reduce_.gpu && fits) work.gpu = gpu_work();
    const PhaseResult result = run_phase(engine_, work);
    engine_.learn(reduce_.key, input, result.total, !reduce_.is_placed);
    auto held = store(engine_, result.total, made_, buckets_.schema(), residency_);
    held->buckets = buckets_.count();
    return held;
  }

 private:
  GpuWork gpu_work() {
    const Step& step = reduce_.steps.front();
    on_gpu_ = std::make_unique<DeviceStep>(step, *find_device_kernel(*step.kernel),
                                           engine_.gpu_executors().size());
    GpuSharing sharing =
        share_with_gpus(engine_, reduce_.use(), buckets_.count(), buckets_.count());
    sharing.reserved = buckets_.reservations(sharing.splits_per_task);
    return {std::move(sharing), on_gpu_->lines(),
            [this](Partition run, StreamSlot& stream_slot, Exchange& /*out*/) {
              return merge_on_gpu(run, stream_slot);
            }};
  }

  void merge_on_cpu(std::uint64_t bucket, Slot& slot) {
    SpillableBatches pairs = buckets_.take(bucket);
    if (pairs.rows() == 0) return;
    Order order{bucket, 0};
    on_cpu_.merge(slot, std::move(pairs), [&](const Batch& batch) {
      made_bytes_ += batch.bytes().size();
      made_.add(0, {order, batch.bytes()});
      ++order.part;
    });
  }

  // No key is in two buckets, so a run of them can share one table. A single part that is still on
  // a GPU came out of one table, and has no key twice.
  Async<> merge_on_gpu(Partition run, StreamSlot& stream_slot) {
    const std::vector<BatchPart> parts = buckets_.parts(run);
    DeviceBatch pairs = co_await assemble(stream_slot, buckets_.schema(), parts);
    const bool is_merged = parts.size() == 1 && std::holds_alternative<DeviceSlice>(parts.front());
    if (!is_merged && pairs.rows() != 0) {
      const DeviceInput input = DeviceInput::of(pairs);
      const DeviceOutput merged = co_await on_gpu_->run(stream_slot, input, 1);
      pairs = co_await shrink_to_fit(stream_slot, merged.batch);
    } else {
      co_await stream_slot.drained();
    }
    residency_->add_made(stream_slot, pairs, run.begin);
    made_bytes_ += pairs.layout.size();
    buckets_.drop(run);
  }

  Engine& engine_;
  const plan::ReduceWork& reduce_;
  Buckets& buckets_;
  BucketMerger on_cpu_;
  PartitionBuffers made_;
  std::unique_ptr<DeviceStep> on_gpu_;
  std::shared_ptr<Residency> residency_ = std::make_shared<Residency>();
  std::atomic<std::uint64_t> made_bytes_ = 0;
};

}  // namespace

std::shared_ptr<MaterializedDataset> reduce_by_key(Engine& engine, plan::Stage stage) {
  Buckets buckets(engine, stage);
  const PhaseResult mapped = run_maps(
      engine, stage, shuffle_into(buckets, engine.exchange_options(stage.shuffle_node().channel)));
  stage.scan = {};  // the input may be freed
  deliver_withheld(engine, stage, buckets, mapped.total.withheld_bytes);
  std::shared_ptr<MaterializedDataset> merged =
      Merger(engine, stage.reduce_work(), buckets).run(mapped.total);
  if (!stage.fixes_order && !stage.order_is_observed) return merged;
  const OperatorPhases all{engine, stage.output, engine.exchange_options(ChannelKind::kNetwork),
                           stage.schema};
  const auto order = stage.fixes_order ? order_by_key_words : order_by_key_hash;
  return order(all, stage.keying, std::exchange(merged, nullptr));
}

}  // namespace hmr::detail
