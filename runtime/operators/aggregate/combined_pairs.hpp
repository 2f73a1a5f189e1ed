// The way of reduce_by_key's pairs from the combiners to the merge. Each rank owns a run of
// buckets, and gives the first of them to its GPUs. What a GPU has combined for a GPU of the same
// rank stays in device memory, and goes there by a peer copy.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "exec/gpu/gpu_work.hpp"
#include "exec/partition_buffers.hpp"
#include "gpu/assemble.hpp"
#include "gpu/download.hpp"
#include "operators/aggregate/node_combine_buffer.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

class Buckets {
 public:
  Buckets(const Engine& engine, const plan::Stage& stage);

  [[nodiscard]] Schema schema() const { return schema_; }
  [[nodiscard]] std::uint32_t count() const { return count_; }
  // A bucket is a split of the merge.
  [[nodiscard]] std::vector<SplitRun> runs() const;
  [[nodiscard]] std::vector<Reservation> reservations(std::uint64_t buckets_per_task) const;

  // While the map runs, from any thread.
  void send(Exchange& exchange, Order order, std::span<const Batch> tagged);
  Async<> send(StreamSlot& stream_slot, Exchange& exchange, Order order,
               const DeviceOutput& output);

  [[nodiscard]] NodeCombineBuffer& withheld() { return withheld_; }
  // For what was withheld. The second ignores a bucket of another rank.
  void send(Exchange& exchange, std::uint32_t bucket, ShuffleBlock parcel) const;
  void receive(std::uint32_t bucket, const Buffer& batch);
  [[nodiscard]] Receiver receiver();

  // While the merge runs. No two threads are on one bucket.
  SpillableBatches take(std::uint64_t bucket);
  [[nodiscard]] std::vector<BatchPart> parts(Partition buckets) const;
  void drop(Partition buckets);

 private:
  // A map task's pairs for one bucket, which a GPU has kept.
  struct Kept {
    DeviceSlice slice;
    std::shared_ptr<SliceReader> reader;  // shared with the task's other buckets
  };

  [[nodiscard]] Partition owned_by(int rank) const;
  // Where the exchange delivers a bucket.
  [[nodiscard]] std::uint64_t address_of(std::uint64_t bucket) const;
  void post(Exchange& exchange, std::uint32_t bucket, ShuffleBlock parcel, bool withholds);
  // Claims room for `batch` to stay where it is.
  bool may_keep(const StreamSlot& stream_slot, const DeviceBatch& batch);

  Schema schema_;
  std::uint32_t count_;
  int ranks_;
  Partition owned_;
  Partition for_gpus_;    // the first of those
  bool reserves_always_;  // and not only where a GPU has some of the pairs
  std::size_t least_direct_bytes_;
  std::size_t least_kept_bytes_ = SIZE_MAX;
  NodeCombineBuffer withheld_;

  std::mutex mutex_;
  PartitionBuffers on_host_;
  std::vector<std::vector<Kept>> on_gpus_;  // both have the owned buckets, from 0
  std::vector<std::size_t> room_;           // by GPU
  bool has_kept_ = false;
};

}  // namespace hmr::detail
