#include "exec/partition_buffers.hpp"

#include <algorithm>
#include <utility>

#include "data/select_rows.hpp"

namespace hmr::detail {

PartitionBuffers::PartitionBuffers(BufferManager& buffer_manager, std::uint64_t buckets,
                                   std::uint64_t bytes_per_worker)
    : buckets_(buckets) {
  // Each costs a worker a huge page or two. Without slabs, they would all lie in one heap.
  const Budget& budget = buffer_manager.budget();
  const std::uint64_t most_arenas =
      budget.is_ample() ? budget.per_worker / (4 * ChunkPool::kChunkBytes) : 1;
  const auto arenas =
      std::clamp<std::uint64_t>(bytes_per_worker / (2 * ChunkPool::kChunkBytes), 1, most_arenas);
  while (arenas_.size() < arenas) arenas_.emplace_back(buffer_manager, SpillArena::kTransient);
}

void PartitionBuffers::join_spills(Schema schema, std::uint64_t run_bytes) {
  schema_ = schema;
  run_bytes_ = run_bytes;
}

void PartitionBuffers::add(std::uint64_t bucket, const ShuffleBlock& parcel) {
  SpillArena& arena = arena_of(bucket);
  Buffer bytes = parcel.bytes;
  if (bytes.size() < run_bytes_ && !arena.has_room_for(bytes.size())) {
    std::unique_lock lock(mutex_);
    Bin& bin = bins_[bucket];
    bin.waiting.push_back(parcel);
    bin.waiting_bytes += bytes.size();
    if (bin.waiting_bytes < run_bytes_) return;
    bin.waiting_bytes = 0;
    const std::vector<ShuffleBlock> run = std::exchange(bin.waiting, {});
    lock.unlock();
    bytes = concatenate(schema_, decode_all(schema_, run)).bytes();
  }
  ManagedBuffer managed = arena.put(bytes);
  const std::scoped_lock lock(mutex_);
  bins_[bucket].parcels.push_back({parcel.order, std::move(managed)});
}

void PartitionBuffers::hold(std::uint64_t bucket, const Buffer& bytes) {
  const std::scoped_lock lock(mutex_);
  bins_[bucket].waiting.push_back({{}, bytes});
}

std::vector<BufferedBlock> PartitionBuffers::in_order(Bin bin) {
  for (const ShuffleBlock& parcel : bin.waiting) {
    bin.parcels.push_back({parcel.order, ManagedBuffer(parcel.bytes)});
  }
  std::ranges::stable_sort(bin.parcels, {}, &BufferedBlock::order);
  return std::move(bin.parcels);
}

std::vector<BufferedBlock> PartitionBuffers::take(std::uint64_t bucket) {
  std::unique_lock lock(mutex_);
  Bin bin = std::exchange(bins_[bucket], {});
  lock.unlock();
  return in_order(std::move(bin));
}

SpillableBatches PartitionBuffers::take_pile(std::uint64_t bucket, Schema schema) {
  SpillableBatches pile(schema);
  for (BufferedBlock& parcel : take(bucket)) pile.add(std::move(parcel.bytes));
  return pile;
}

std::vector<BufferedBlock> PartitionBuffers::look_at(std::uint64_t bucket) const {
  const std::scoped_lock lock(mutex_);
  const auto bin = bins_.find(bucket);
  return in_order(bin == bins_.end() ? Bin() : bin->second);
}

}  // namespace hmr::detail
