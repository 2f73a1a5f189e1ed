#include "engine/reduce_by_key.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "device/variants.hpp"
#include "engine/buckets.hpp"
#include "engine/step_runner.hpp"

namespace hmr::detail {
namespace {

// Several for each worker, to even out their sizes; and for a large input enough that a bucket's
// table stays in cache, but not so many that its parcels become tiny.
std::uint32_t bucket_count(const Engine& engine, std::uint64_t splits) {
  constexpr std::uint64_t kForLargeInput = 256;
  return std::bit_ceil(std::max(4 * engine.grain().workers, std::min(splits, kForLargeInput)));
}

Outlet shuffle_into(Buckets& buckets) {
  return {.name = "shuffle",
          .take = [&](Exchange& out, Order order,
                      const Batch& batch) { buckets.send(out, order, batch); },
          .buckets = buckets.count(),
          .take_buckets =
              [&](GpuLane& lane, Exchange& out, Order order, const DeviceOutput& output) {
                return buckets.send(lane, out, order, output);
              }};
}

class Merger {
 public:
  // With no limit, the CPU's table gives up each key exactly once.
  Merger(Engine& engine, const Step& step, Buckets& buckets)
      : engine_(engine), step_(step), buckets_(buckets), on_cpu_(engine, step, SIZE_MAX) {}

  std::shared_ptr<const Stored> run(const DeviceKernel* kernel) {
    PhaseWork work{on_cpu_.label(), buckets_.runs(),
                   [this](std::uint64_t bucket, Slot& slot, Exchange& out) {
                     merge_on_cpu(bucket, slot, out);
                   }};
    if (kernel != nullptr) work.gpu = gpu_work(*kernel);
    return store(engine_, run_phase(engine_, work).inbox, step_.kernel->output, residency_);
  }

 private:
  GpuWork gpu_work(const DeviceKernel& kernel) {
    on_gpu_ = std::make_unique<DeviceStep>(step_, kernel, engine_.feeders().size());
    GpuSharing sharing =
        share_with_gpus(engine_, demanded_use(engine_), buckets_.count(), buckets_.count());
    sharing.reserved = buckets_.reservations(sharing.splits_per_task);
    return {std::move(sharing), on_gpu_->lines(),
            [this](Partition run, GpuLane& lane, Exchange& /*out*/) {
              return merge_on_gpu(run, lane);
            }};
  }

  void merge_on_cpu(std::uint64_t bucket, Slot& slot, Exchange& exchange) {
    const std::vector<Batch> batches = buckets_.take(bucket);
    if (batches.empty()) return;
    Order order{bucket, 0};
    const BatchSink keep = [&](const Batch& batch) {
      exchange.keep({order, batch.bytes()});
      ++order.part;
    };
    for (const Batch& batch : batches) on_cpu_.run(slot, input_of(batch), false, keep);
    on_cpu_.flush(slot, false, keep);
  }

  // No key is in two buckets, so a run of them can share one table. A single part came out of
  // one table, and has no key twice.
  Async<> merge_on_gpu(Partition run, GpuLane& lane) {
    const std::vector<BatchPart> parts = buckets_.parts(run);
    DeviceBatch pairs = co_await assemble(lane, step_.kernel->output, parts);
    if (parts.size() > 1 && pairs.rows() != 0) {
      const DeviceInput input = DeviceInput::of(pairs);
      const DeviceOutput merged = co_await on_gpu_->run(lane, input, 1);
      pairs = merged.batch;
    } else {
      co_await lane.drained();
    }
    residency_->add_made(lane, pairs, run.begin);
    buckets_.drop(run);
  }

  Engine& engine_;
  const Step& step_;
  Buckets& buckets_;
  StepRunner on_cpu_;
  std::unique_ptr<DeviceStep> on_gpu_;
  std::shared_ptr<Residency> residency_ = std::make_shared<Residency>();
};

}  // namespace

std::shared_ptr<const Stored> reduce_by_key(Engine& engine, Pipeline input,
                                            const ReduceByKeyOp& op) {
  const std::uint64_t splits = input.source->splits();
  const DeviceKernel* merge_kernel = uses_gpus(engine, splits, input.source->split_bytes())
                                         ? find_device_kernel(*op.merge.kernel)
                                         : nullptr;
  Buckets buckets(engine, op.merge.kernel->output, bucket_count(engine, splits),
                  merge_kernel != nullptr);
  input.steps.push_back(op.combine);
  buckets.receive(run_pipeline(engine, std::exchange(input, {}), shuffle_into(buckets)));
  return Merger(engine, op.merge, buckets).run(merge_kernel);
}

}  // namespace hmr::detail
