#include "operators/sort/top_k.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <queue>

#include "data/sort_rows.hpp"
#include "exec/gather_sink.hpp"
#include "gpu/operators/sort.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

Batch best_of(const Batch& batch, std::uint64_t limit, const Ordering& ordering, Schema result) {
  std::vector<RowRef> rows = sort_rows(batch, ordering);
  rows.resize(std::min<std::uint64_t>(limit, rows.size()));
  return select_rows(result, {&batch, 1}, rows);
}

Async<DeviceBatch> best_on_gpu(std::uint64_t limit, const KeyLayout& layout,
                               StreamSlot& stream_slot, const DeviceBatch& batch) {
  if (batch.rows() <= limit || !layout.suits_gpus()) co_return batch;
  const DeviceKey key = key_of(batch, layout);
  const std::uint32_t* const order = co_await order_by_key(stream_slot, key);
  const ResultRows rows = ResultRows::listed(order, limit);
  co_return co_await gather_rows(stream_slot, batch, rows);
}

// Tracks the least prefixes that a rank has seen, so that later batches send almost nothing.
class TopKFilter {
 public:
  TopKFilter(std::uint64_t limit, const Ordering& ordering) : limit_(limit), ordering_(ordering) {}

  Batch among(const Batch& batch) {
    const std::vector<std::uint64_t> prefixes = prefixes_of(batch, ordering_);
    const std::uint64_t bound = bound_;
    std::vector<RowRef> rows;
    for (std::uint32_t row = 0; row < prefixes.size(); ++row) {
      if (prefixes[row] <= bound) rows.push_back({0, row});
    }
    Batch best = best_of(select_rows(batch, rows), limit_, ordering_, batch.schema());
    const std::vector<std::uint64_t> admitted = prefixes_of(best, ordering_);
    const std::scoped_lock lock(mutex_);
    for (const std::uint64_t prefix : admitted) {
      least_.push(prefix);
      if (least_.size() > limit_) least_.pop();
    }
    if (least_.size() == limit_ && limit_ != 0) bound_ = least_.top();
    return best;
  }

 private:
  std::uint64_t limit_;
  const Ordering& ordering_;
  std::atomic<std::uint64_t> bound_ = UINT64_MAX;
  std::mutex mutex_;
  std::priority_queue<std::uint64_t> least_;
};

}  // namespace

Batch top_rows(Engine& engine, const plan::Stage& stage, std::uint64_t limit,
               const Ordering& ordering, Schema result) {
  TopKFilter filter(limit, ordering);
  const auto encode = [&](const Batch& batch) {
    const Batch best = filter.among(batch);
    return best.rows() != 0 ? std::optional(best.bytes()) : std::nullopt;
  };
  GatherSink sink(engine, "gather", GatherSink::kRoot, encode,
                  std::bind_front(best_on_gpu, limit, ordering.layout));
  run_maps(engine, stage, sink);
  Batch top = concatenate(stage.schema, {});
  on_all_ranks(engine.channel(), [&] {
    sink.take_batches(stage.schema)
        .for_each(engine.budget().per_worker, [&](const Batch& more, std::uint64_t /*first_row*/) {
          top = best_of(concatenate(stage.schema, std::array{top, more}), limit, ordering,
                        stage.schema);
          check_result_size(engine, stage.output, top.bytes().size());
        });
    top = best_of(top, limit, ordering, result);
  });
  return top;
}

}  // namespace hmr::detail
