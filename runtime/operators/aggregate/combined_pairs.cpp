#include "operators/aggregate/combined_pairs.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace hmr::detail {
namespace {

// A message from device memory shares its frames with no other, so small ones go through the host.
std::size_t least_direct_bytes(const Engine& engine, ChannelKind channel) {
  const bool by_network = channel == ChannelKind::kNetwork || channel == ChannelKind::kAuto;
  return by_network && engine.channel().sends_from_devices() ? engine.tuning().frame_bytes / 4
                                                             : SIZE_MAX;
}

// The buffer holds no more than the workers' tables did a moment before.
std::uint64_t node_buffer_bytes(const Engine& engine, const plan::Stage& stage) {
  if (!stage.cpu_combiner || !stage.cpu_combiner->per_node) return stage.shuffle_node().tree_bytes;
  return std::min(engine.tuning().combiner_bytes, engine.budget().per_worker / 4) *
         engine.funnel().slots().size();
}

}  // namespace

CombinedPairs::CombinedPairs(const Engine& engine, const plan::Stage& stage)
    : Sink("shuffle"),
      shuffle_(engine, stage.schema,
               hash_bucket_owners(stage.shuffle_node().buckets, engine.size()), stage.scan.bytes),
      exchange_options_(engine.exchange_options(stage.shuffle_node().channel)),
      owned_(shuffle_.tasks()[engine.rank()].splits),
      for_gpus_{owned_.begin, owned_.begin},
      reserves_always_(stage.reduce_work().use() != DeviceUse::kFastest),
      least_direct_bytes_(least_direct_bytes(engine, stage.shuffle_node().channel)),
      node_buffer_(node_buffer_bytes(engine, stage)),
      on_gpus_(owned_.size()) {
  if (!stage.is_reproducible) shuffle_.ignore_order(engine.budget().per_worker / 4);
  const plan::ReduceWork& reduce = stage.reduce_work();
  if (!reduce.gpu || engine.gpu_executors().empty()) return;

  for_gpus_.end += reduce.needs_both ? owned_.size() / 2 : owned_.size();
  if (const auto& map = stage.maps.back().gpu; map && map->keeps_output) {
    least_kept_bytes_ = reduce.gpu->least_kept_bytes;
  }
  // Pairs that wait for the merge cannot be evicted, so they get only a part of a GPU's memory.
  for (const GpuExecutor& gpu : engine.gpu_executors()) {
    free_device_bytes_.push_back(gpu.budget() / 4);
  }
}

Sink::Routing CombinedPairs::routing() {
  return {static_cast<std::uint32_t>(shuffle_.buckets()), exchange_options_, shuffle_.receiver()};
}

void CombinedPairs::send(Exchange& exchange, std::uint32_t bucket, ShuffleBlock block,
                         bool may_wait) {
  if (may_wait && !shuffle_.owns(bucket)) return node_buffer_.add(bucket, std::move(block.bytes));
  shuffle_.send(exchange, bucket, std::move(block));
}

void CombinedPairs::add(Exchange& exchange, Order order, std::span<const Batch> tagged) {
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

bool CombinedPairs::reserve_device_memory(const StreamSlot& stream_slot, const DeviceBatch& batch) {
  const std::scoped_lock lock(mutex_);
  // If CPUs merge some buckets, the task must download those anyway. A small batch is then
  // downloaded whole, which takes no further copy.
  constexpr std::size_t kLeastDividedBytes = std::size_t{4} << 20;
  const std::size_t least =
      std::max(least_kept_bytes_, for_gpus_ == owned_ ? 0 : kLeastDividedBytes);
  if (for_gpus_.size() == 0 || batch.layout.size() < least) return false;
  std::size_t& free_bytes = free_device_bytes_[stream_slot.gpu().index];
  if (batch.allocated > free_bytes) return false;
  free_bytes -= batch.allocated;
  return has_device_blocks_ = true;
}

Async<> CombinedPairs::add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                                    const DeviceOutput& output) {
  const DeviceBatch& batch = output.batch;
  if (batch.rows() == 0) co_return;
  const std::vector<DeviceSlice>& slices = output.buckets;
  const bool is_direct = batch.layout.size() / slices.size() >= least_direct_bytes_;
  const Partition kept =
      reserve_device_memory(stream_slot, batch) ? for_gpus_ : Partition{owned_.begin, owned_.begin};

  // A slice that leaves this GPU goes either through the host or straight to the network.
  struct Leaving {
    std::vector<std::uint32_t> buckets;
    std::vector<DeviceSlice> slices;
  } staged, direct;
  for (std::uint32_t bucket = 0; bucket < slices.size(); ++bucket) {
    if (slices[bucket].rows.size() == 0 || (bucket >= kept.begin && bucket < kept.end)) continue;
    Leaving& way = is_direct && !shuffle_.owns(bucket) ? direct : staged;
    way.buckets.push_back(bucket);
    way.slices.push_back(slices[bucket]);
  }
  std::vector<Buffer> encoded;
  if (!direct.slices.empty()) encoded = co_await encode_on_device(stream_slot, direct.slices);
  const std::vector<Batch> downloaded = co_await download(stream_slot, staged.slices);
  co_await stream_slot.drained();

  const bool may_wait = !is_direct && node_buffer_.reserve(batch.layout.size());
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    send(exchange, direct.buckets[i], {order, encoded[i]}, may_wait);
  }
  for (std::size_t i = 0; i < downloaded.size(); ++i) {
    send(exchange, staged.buckets[i], {order, downloaded[i].bytes()}, may_wait);
  }
  if (kept.size() == 0) co_return;

  const auto reader =
      std::make_shared<SliceReader>(std::span(slices).subspan(kept.begin, kept.size()));
  const std::scoped_lock lock(mutex_);
  for (std::uint64_t bucket = kept.begin; bucket < kept.end; ++bucket) {
    on_gpus_[bucket - owned_.begin].push_back({slices[bucket], reader});
  }
}

std::vector<Reservation> CombinedPairs::gpu_reservations(std::uint64_t buckets_per_task) const {
  std::vector<Reservation> reserved;
  if (!reserves_always_ && !has_device_blocks_) return reserved;
  for (std::uint64_t first = for_gpus_.begin; first < for_gpus_.end; first += buckets_per_task) {
    reserved.push_back({{first, std::min(first + buckets_per_task, for_gpus_.end)},
                        static_cast<int>(reserved.size() % free_device_bytes_.size())});
  }
  return reserved;
}

SpillableBatches CombinedPairs::take(std::uint64_t bucket) {
  SpillableBatches pairs = shuffle_.take(bucket);
  for (const auto& [slice, reader] : std::exchange(on_gpus_[bucket - owned_.begin], {})) {
    if (slice.rows.size() != 0) pairs.add(ManagedBuffer(reader->read(slice).bytes()));
  }
  return pairs;
}

std::vector<BatchPart> CombinedPairs::peek(Partition buckets) const {
  std::vector<BatchPart> parts;
  // A GPU's output is in the order of the buckets, so its rows for a run of them are one slice.
  std::map<const std::byte*, DeviceSlice> slices;
  for (std::uint64_t bucket = buckets.begin; bucket < buckets.end; ++bucket) {
    for (const BufferedBlock& block : shuffle_.peek(bucket)) {
      parts.emplace_back(Batch::decode(shuffle_.schema(), block.bytes.load()));
    }
    for (const auto& [slice, reader] : on_gpus_[bucket - owned_.begin]) {
      const auto [known, is_new] = slices.try_emplace(slice.batch.memory.get(), slice);
      if (!is_new) known->second.extend(slice);
    }
  }
  for (auto& [batch, slice] : slices) parts.emplace_back(std::move(slice));
  return parts;
}

void CombinedPairs::drop(Partition buckets) {
  for (std::uint64_t bucket = buckets.begin; bucket < buckets.end; ++bucket) {
    shuffle_.take(bucket);
    on_gpus_[bucket - owned_.begin].clear();
  }
}

}  // namespace hmr::detail
