// The one shuffle. Tasks write rows to numbered buckets, each bucket is buffered on the rank that
// owns it, and a later phase reads one bucket in each task. Every rank makes its Shuffle at the
// same point. Workers may write concurrently, and may read different buckets concurrently.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "exec/engine.hpp"
#include "exec/operator_context.hpp"
#include "exec/partition_buffers.hpp"
#include "gpu/assemble.hpp"
#include "shuffle/device_blocks.hpp"

namespace hmr::detail {

// The rank that owns each bucket.
using BucketOwners = std::vector<int>;

// The owners of the buckets of `bucket_of`, whose number must be a multiple of `ranks`. Each rank
// gets one run of them, and so the same range of key hashes for any number of buckets.
BucketOwners hash_bucket_owners(std::size_t buckets, int ranks);

// Neighbouring buckets go to different ranks, so that all ranks take part in a pass that reads a
// few buckets at a time.
BucketOwners round_robin_owners(std::size_t buckets, int ranks);

// Neighbouring buckets' rows, as slices of one batch on a GPU. They ascend, and may overlap.
struct BucketSlices {
  std::size_t first_bucket = 0;
  std::vector<DeviceSlice> slices{};

  static BucketSlices all_of(const DeviceBatch& batch) { return {0, {DeviceSlice::all_of(batch)}}; }
};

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
  // Writes the output of a GPU's task. If it throws DoesNotFit, it has written nothing. Those of
  // this rank's buckets that are among `kept` stay on the GPU while there is room. `send` gets all
  // the other blocks.
  Async<> write_from_gpu(StreamSlot& stream_slot, Order order, const BucketSlices& rows,
                         Partition kept, bool sends_directly,
                         const std::function<void(std::size_t bucket, ShuffleBlock)>& send);
  // Adds a block that is on this rank already, without copying it.
  void adopt(std::size_t bucket, BufferedBlock block);
  // Allows it to merge small blocks before they spill, which loses the order of the rows.
  void ignore_order(std::uint64_t buffer_bytes);

  // For the phase that reads: a task for each bucket, on its owner.
  [[nodiscard]] std::vector<SplitRun> tasks() const { return tasks_on(owners_); }
  // The bucket's rows, in the order of the blocks. The bucket is then empty.
  SpillableBatches take(std::size_t bucket);

  // A GPU's task may fail and be repeated, so it drops its buckets only once it has succeeded. The
  // rows of each bucket keep their order. With kByWriter the buckets interleave, in fewer parts.
  enum PartOrder : std::uint8_t { kByBucket, kByWriter };
  [[nodiscard]] std::vector<BatchPart> peek(Partition buckets, PartOrder part_order) const;
  // The same as one batch. It throws DoesNotFit if that is a large part of the rank's budget.
  Async<DeviceBatch> load(StreamSlot& stream_slot, Partition buckets, PartOrder part_order) const;
  void drop(Partition buckets);

  [[nodiscard]] DataSize size_of(Partition buckets) const;
  [[nodiscard]] bool has_blocks_on_gpus() const { return !on_gpus_.is_empty(); }
  [[nodiscard]] std::uint64_t expected_bytes() const { return expected_bytes_; }

 private:
  void receive_on_gpu(std::size_t bucket, const ShuffleBlock& block);

  Schema schema_;
  int rank_;
  BucketOwners owners_;
  std::vector<std::uint32_t> owned_before_;  // for each bucket, and then for the end
  PartitionBuffers buffers_;                 // by the index among this rank's buckets
  DeviceBlocks on_gpus_;                     // likewise
  std::weak_ptr<MemoryPool> first_gpu_;
  std::uint64_t expected_bytes_;
  std::uint64_t most_loaded_bytes_;
};

// Whether a GPU's blocks for other ranks should go straight from its memory to the network.
bool is_worth_sending_directly(const Engine& engine, ChannelKind channel, const BucketSlices& rows);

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
