// Buffers the blocks that a rank produces or receives in a phase, by bucket. They stay in memory as
// far as the budget allows, and spill beyond that. Any thread may call it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "exchange/exchange.hpp"
#include "memory/spillable_batches.hpp"

namespace hmr::detail {

struct BufferedBlock {
  Order order;
  ManagedBuffer bytes;
};

class PartitionBuffers {
 public:
  // For any number of buckets, which share their pages and spill files.
  PartitionBuffers(BufferManager& buffer_manager, SpillArena::Lifetime lifetime) {
    arenas_.emplace_back(buffer_manager, lifetime);
  }
  // For buckets that will be taken in their order, so that the first can be freed before the last.
  PartitionBuffers(BufferManager& buffer_manager, std::uint64_t buckets,
                   std::uint64_t bytes_per_worker);

  // Merges small batches into blocks of `block_bytes` before they spill, which loses their order.
  void merge_spills(Schema schema, std::uint64_t block_bytes);

  // Returns memory for a block that will then be added without a copy. It may be empty.
  Buffer allocate(std::uint64_t bucket, std::size_t bytes) {
    return arena_of(bucket).allocate_in_place(bytes);
  }
  void add(std::uint64_t bucket, const ShuffleBlock& block);
  // Adds a block as it is, without copying, charging or spilling it.
  void adopt(std::uint64_t bucket, BufferedBlock block);
  [[nodiscard]] Receiver receiver() { return std::bind_front(&PartitionBuffers::add, this); }

  // All three return the blocks in their order.
  std::vector<BufferedBlock> take(std::uint64_t bucket = 0);
  SpillableBatches take_batches(std::uint64_t bucket, Schema schema);
  [[nodiscard]] std::vector<BufferedBlock> peek(std::uint64_t bucket) const;

 private:
  struct Bucket {
    std::vector<BufferedBlock> blocks;
    std::vector<ShuffleBlock> unmerged;
    std::uint64_t unmerged_bytes = 0;
  };

  static std::vector<BufferedBlock> in_order(Bucket bucket);
  SpillArena& arena_of(std::uint64_t bucket) { return arenas_[bucket * arenas_.size() / count_]; }

  std::deque<SpillArena> arenas_;
  std::uint64_t count_ = UINT64_MAX;
  Schema schema_;
  std::uint64_t merged_bytes_ = 0;

  mutable std::mutex mutex_;
  std::map<std::uint64_t, Bucket> buckets_;
};

}  // namespace hmr::detail
