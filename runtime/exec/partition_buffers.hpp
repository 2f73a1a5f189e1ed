// The parcels that a rank gets or makes in a phase, by bucket, in its stash.
#pragma once

#include <cstdint>
#include <deque>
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

// Any thread may call it.
class PartitionBuffers {
 public:
  // For any number of buckets, which share their pages and files.
  PartitionBuffers(BufferManager& buffer_manager, SpillArena::Lifetime stay) {
    arenas_.emplace_back(buffer_manager, stay);
  }
  // For buckets that are taken in their order, so that the first are freed before the last.
  PartitionBuffers(BufferManager& buffer_manager, std::uint64_t buckets,
                   std::uint64_t bytes_per_worker);

  // For batches whose order does not matter. Small ones then go to disk together.
  void join_spills(Schema schema, std::uint64_t run_bytes);

  // For a parcel that is about to be made, and then added.
  Buffer room_for(std::uint64_t bucket, std::size_t bytes) {
    return arena_of(bucket).room_for(bytes);
  }
  void add(std::uint64_t bucket, const ShuffleBlock& parcel);
  // For a few bytes, where no failure could be reported. They stay in memory.
  void hold(std::uint64_t bucket, const Buffer& bytes);
  [[nodiscard]] Receiver receiver() { return std::bind_front(&PartitionBuffers::add, this); }

  // All in their order.
  std::vector<BufferedBlock> take(std::uint64_t bucket = 0);
  SpillableBatches take_pile(std::uint64_t bucket, Schema schema);
  [[nodiscard]] std::vector<BufferedBlock> look_at(std::uint64_t bucket) const;

 private:
  struct Bin {
    std::vector<BufferedBlock> parcels;
    std::vector<ShuffleBlock> waiting;  // to be joined
    std::uint64_t waiting_bytes = 0;
  };

  static std::vector<BufferedBlock> in_order(Bin bin);
  SpillArena& arena_of(std::uint64_t bucket) { return arenas_[bucket * arenas_.size() / buckets_]; }

  std::deque<SpillArena> arenas_;
  std::uint64_t buckets_ = UINT64_MAX;
  Schema schema_;
  std::uint64_t run_bytes_ = 0;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Bin> bins_;
};

}  // namespace hmr::detail
