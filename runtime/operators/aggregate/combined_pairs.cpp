#include "operators/aggregate/combined_pairs.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

namespace hmr::detail {
namespace {

// The buffer holds no more than the workers' tables did a moment before.
std::uint64_t node_buffer_bytes(const Engine& engine, const plan::Stage& stage) {
  if (!stage.cpu_combiner || !stage.cpu_combiner->per_node) return stage.shuffle_node().tree_bytes;
  return std::min(engine.tuning().combiner_bytes, engine.budget().per_worker / 4) *
         engine.funnel().slots().size();
}

}  // namespace

CombinedPairs::CombinedPairs(const Engine& engine, const plan::Stage& stage)
    : Sink("shuffle"),
      engine_(engine),
      shuffle_(engine, stage.schema,
               hash_bucket_owners(stage.shuffle_node().buckets, engine.size()), stage.scan.bytes),
      exchange_options_(engine.exchange_options(stage.shuffle_node().channel)),
      owned_(shuffle_.tasks()[engine.rank()].splits),
      for_gpus_{owned_.begin, owned_.begin},
      reserves_always_(stage.reduce_work().use != DeviceUse::kFastest),
      node_buffer_(node_buffer_bytes(engine, stage)) {
  if (!stage.is_reproducible) shuffle_.ignore_order(engine.budget().per_worker / 4);
  const plan::Work& reduce = stage.reduce_work();
  if (!reduce.uses_gpus() || engine.gpu_executors().empty()) return;

  for_gpus_.end += reduce.use == DeviceUse::kBoth ? owned_.size() / 2 : owned_.size();
  if (stage.maps.back().keeps_output) least_kept_bytes_ = reduce.least_kept_bytes;
}

Sink::Routing CombinedPairs::routing() {
  return {static_cast<std::uint32_t>(shuffle_.buckets()), exchange_options_, shuffle_.receiver()};
}

void CombinedPairs::send(Exchange& exchange, std::uint32_t bucket, ShuffleBlock block,
                         bool may_wait) {
  if (may_wait && !shuffle_.owns(bucket)) return node_buffer_.add(bucket, std::move(block.bytes));
  shuffle_.send(exchange, bucket, std::move(block));
}

void CombinedPairs::add_all(Exchange& exchange, Order order, std::span<const Batch> tagged) {
  // Pairs come before the final flush only if a table has overflowed or the combiner is off. Then
  // merging them within the rank would gain little.
  if (!is_final_flush(order)) node_buffer_.close();
  std::uint64_t bytes = 0;
  std::size_t rows = 0;
  for (const Batch& batch : tagged) {
    bytes += batch.bytes().size();
    rows += batch.rows();
  }
  const bool may_wait = node_buffer_.reserve(bytes);

  const auto buckets = std::make_unique_for_overwrite<std::uint32_t[]>(rows);
  std::uint32_t* next = buckets.get();
  const auto count = static_cast<std::uint32_t>(shuffle_.buckets());
  for (const Batch& batch : tagged) {
    next = std::transform(batch.tags(), batch.tags() + batch.rows(), next,
                          [count](std::uint64_t hash) { return bucket_of(hash, count); });
  }
  shuffle_.partition(tagged, {buckets.get(), rows}, [&](std::size_t bucket, const Batch& part) {
    send(exchange, bucket, {order, part.bytes()}, may_wait);
  });
}

Async<> CombinedPairs::add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                                    const DeviceOutput& output) {
  const std::size_t bytes = output.batch.layout.size();
  if (output.batch.rows() == 0) co_return;
  // If CPUs merge some buckets, the task must download those anyway. A small batch is then
  // downloaded whole, which takes no further copy.
  constexpr std::size_t kLeastDividedBytes = std::size_t{4} << 20;
  const bool is_worth_keeping =
      bytes >= std::max(least_kept_bytes_, for_gpus_ == owned_ ? 0 : kLeastDividedBytes);
  const Partition kept = is_worth_keeping ? for_gpus_ : Partition{0, 0};

  const BucketSlices rows{0, output.buckets};
  const bool is_direct = is_worth_sending_directly(engine_, exchange_options_.channel, rows);
  std::optional<bool> may_wait;
  const std::function<void(std::size_t, ShuffleBlock)> send_block = [&](std::size_t bucket,
                                                                        ShuffleBlock block) {
    if (!may_wait) may_wait = !is_direct && node_buffer_.reserve(bytes);
    send(exchange, bucket, std::move(block), *may_wait);
  };
  co_await shuffle_.write_from_gpu(stream_slot, order, rows, kept, is_direct, send_block);
}

std::vector<Reservation> CombinedPairs::gpu_reservations(std::uint64_t buckets_per_task) const {
  std::vector<Reservation> reserved;
  if (!reserves_always_ && !shuffle_.has_blocks_on_gpus()) return reserved;
  for (std::uint64_t first = for_gpus_.begin; first < for_gpus_.end; first += buckets_per_task) {
    reserved.push_back({{first, std::min(first + buckets_per_task, for_gpus_.end)},
                        static_cast<int>(reserved.size() % engine_.gpu_executors().size())});
  }
  return reserved;
}

}  // namespace hmr::detail
