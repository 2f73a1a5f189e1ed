#include "exec/partition_buffers.hpp"

#include <algorithm>
#include <utility>

#include "data/select_rows.hpp"

namespace hmr::detail {

PartitionBuffers::PartitionBuffers(BufferManager& buffer_manager, std::uint64_t buckets,
                                   std::uint64_t bytes_per_worker)
    : count_(buckets) {
  // Each arena costs every worker a huge page or two. With a small budget, arenas use the heap, and
  // more than one would gain nothing.
  const Budget& budget = buffer_manager.budget();
  const std::uint64_t most_arenas =
      budget.is_ample() ? budget.per_worker / (4 * ChunkPool::kChunkBytes) : 1;
  const auto arenas =
      std::clamp<std::uint64_t>(bytes_per_worker / (2 * ChunkPool::kChunkBytes), 1, most_arenas);
  while (arenas_.size() < arenas) arenas_.emplace_back(buffer_manager, SpillArena::kTransient);
}

void PartitionBuffers::merge_spills(Schema schema, std::uint64_t block_bytes) {
  schema_ = schema;
  merged_bytes_ = block_bytes;
}

void PartitionBuffers::add(std::uint64_t bucket, const ShuffleBlock& block) {
  SpillArena& arena = arena_of(bucket);
  Buffer bytes = block.bytes;
  if (bytes.size() < merged_bytes_ && !arena.has_room_for(bytes.size())) {
    std::unique_lock lock(mutex_);
    Bucket& own = buckets_[bucket];
    own.unmerged.push_back(block);
    own.unmerged_bytes += bytes.size();
    if (own.unmerged_bytes < merged_bytes_) return;
    own.unmerged_bytes = 0;
    const std::vector<ShuffleBlock> small_blocks = std::exchange(own.unmerged, {});
    lock.unlock();
    std::vector<Batch> batches(small_blocks.size());
    std::ranges::transform(small_blocks, batches.begin(), [&](const ShuffleBlock& each) {
      return Batch::decode(schema_, each.bytes);
    });
    bytes = concatenate(schema_, batches).bytes();
  }
  adopt(bucket, {block.order, arena.put(bytes)});
}

void PartitionBuffers::adopt(std::uint64_t bucket, BufferedBlock block) {
  const std::scoped_lock lock(mutex_);
  buckets_[bucket].blocks.push_back(std::move(block));
}

std::vector<BufferedBlock> PartitionBuffers::in_order(Bucket bucket) {
  for (const ShuffleBlock& block : bucket.unmerged) {
    bucket.blocks.push_back({block.order, ManagedBuffer(block.bytes)});
  }
  std::ranges::stable_sort(bucket.blocks, {}, &BufferedBlock::order);
  return std::move(bucket.blocks);
}

std::vector<BufferedBlock> PartitionBuffers::take(std::uint64_t bucket) {
  std::unique_lock lock(mutex_);
  Bucket taken = std::exchange(buckets_[bucket], {});
  lock.unlock();
  return in_order(std::move(taken));
}

SpillableBatches PartitionBuffers::take_batches(std::uint64_t bucket, Schema schema) {
  SpillableBatches batches(schema);
  for (BufferedBlock& block : take(bucket)) batches.add(std::move(block.bytes));
  return batches;
}

std::vector<BufferedBlock> PartitionBuffers::peek(std::uint64_t bucket) const {
  const std::scoped_lock lock(mutex_);
  const auto found = buckets_.find(bucket);
  return in_order(found == buckets_.end() ? Bucket() : found->second);
}

}  // namespace hmr::detail
