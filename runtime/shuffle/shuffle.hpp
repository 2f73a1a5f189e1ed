// The one shuffle. Tasks write rows to numbered buckets, each bucket is buffered on the rank that
// owns it, and a later phase reads one bucket in each task. Every rank makes its Shuffle at the
// same point. Workers may write concurrently, and may read different buckets concurrently.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "exec/engine.hpp"
#include "exec/partition_buffers.hpp"

namespace hmr::detail {

// The rank that owns each bucket.
using BucketOwners = std::vector<int>;

// The owners of the buckets of `bucket_of`, whose number must be a multiple of `ranks`. Each rank
// gets one run of them, and so the same range of key hashes for any number of buckets.
BucketOwners hash_bucket_owners(std::size_t buckets, int ranks);

// Neighbouring buckets go to different ranks, so that all ranks take part in a pass that reads a
// few buckets at a time.
BucketOwners round_robin_owners(std::size_t buckets, int ranks);

class Shuffle {
 public:
  // `expected_bytes` is about what all ranks will write together.
  Shuffle(const Engine& engine, Schema schema, BucketOwners owners, std::uint64_t expected_bytes);

  [[nodiscard]] Schema schema() const { return schema_; }
  [[nodiscard]] std::size_t buckets() const { return owners_.size(); }
  [[nodiscard]] bool owns(std::size_t bucket) const { return owners_[bucket] == rank_; }

  // For the phase that writes.
  [[nodiscard]] Receiver receiver();
  void send(Exchange& exchange, std::size_t bucket, ShuffleBlock block) const;
  // Cuts `batches` into one block for each bucket that gets rows, and passes those to `take`. A
  // block for this rank is built directly in its buffers.
  void partition(std::span<const Batch> batches, std::span<const std::uint32_t> bucket_of_row,
                 const std::function<void(std::size_t bucket, const Batch&)>& take);
  // Adds a block that is on this rank already, without copying it.
  void adopt(std::size_t bucket, BufferedBlock block);
  // Allows it to merge small blocks before they spill, which loses the order of the rows.
  void ignore_order(std::uint64_t buffer_bytes);

  // For the phase that reads: a task for each bucket, on its owner.
  [[nodiscard]] std::vector<SplitRun> tasks() const;
  // The bucket's rows, in the order of the blocks. The bucket is then empty.
  SpillableBatches take(std::size_t bucket);
  // The same blocks, which stay in the bucket.
  [[nodiscard]] std::vector<BufferedBlock> peek(std::size_t bucket) const;

 private:
  Schema schema_;
  int rank_;
  BucketOwners owners_;
  std::vector<std::uint32_t> owned_before_;  // for each bucket, and then for the end
  PartitionBuffers buffers_;                 // by the index among this rank's buckets
};

// Writes the blocks of one task to a shuffle, and numbers them so that their rows keep their order.
class ShuffleWriter {
 public:
  ShuffleWriter(Shuffle& shuffle, Exchange& exchange, std::uint64_t task)
      : shuffle_(shuffle), exchange_(exchange), order_{task, 0} {}

  void write(std::size_t bucket, const Batch& batch);
  void write(const Batch& batch, std::span<const std::uint32_t> bucket_of_row);

 private:
  Shuffle& shuffle_;
  Exchange& exchange_;
  Order order_;
};

}  // namespace hmr::detail
