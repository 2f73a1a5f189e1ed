// The way of reduce_by_key's pairs from the combiners to the merge. Each rank owns a run of
// buckets, and gives the first of them to its GPUs. What a GPU has combined for a GPU of the same
// rank stays in device memory, and goes there by a peer copy.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "engine/gpu_work.hpp"

namespace hmr::detail {

class Buckets {
 public:
  // `count` is a power of two.
  Buckets(const Engine& engine, Schema schema, std::uint32_t count, bool merges_on_gpus);

  [[nodiscard]] std::uint32_t count() const { return count_; }
  // A bucket is a split of the merge.
  [[nodiscard]] std::vector<SplitRun> runs() const;
  [[nodiscard]] std::vector<Reservation> reservations(std::uint64_t buckets_per_task) const;

  // While the map runs, from any thread.
  void send(Exchange& exchange, Order order, const Batch& tagged) const;
  Async<> send(GpuLane& lane, Exchange& exchange, Order order, const DeviceOutput& output);

  void receive(const Inbox& inbox);

  // While the merge runs. No two threads are on one bucket.
  std::vector<Batch> take(std::uint64_t bucket);
  [[nodiscard]] std::vector<BatchPart> parts(Partition buckets) const;
  void drop(Partition buckets);

 private:
  struct Content {
    std::vector<Parcel> encoded;
    std::vector<DeviceSlice> on_gpus;
  };

  [[nodiscard]] Partition owned_by(int rank) const;
  // Where the exchange delivers a bucket.
  [[nodiscard]] std::uint64_t address_of(std::uint64_t bucket) const;
  // Claims room for `batch` to stay where it is.
  bool may_keep(const GpuLane& lane, const DeviceBatch& batch);

  Schema schema_;
  std::uint32_t count_;
  int ranks_;
  Partition owned_;
  Partition for_gpus_;  // the first of those
  std::size_t least_direct_bytes_;

  std::mutex mutex_;
  std::vector<Content> contents_;  // of the owned buckets
  std::vector<std::size_t> room_;  // by GPU
};

}  // namespace hmr::detail
