// The sink of reduce_by_key's map, which shuffles the combiners' output. It adds two things to the
// shuffle. Pairs for other ranks may first wait in a NodeCombineBuffer. And a rank gives the first
// of its buckets to its GPUs: what a GPU has combined for those stays in device memory, and reaches
// the merging GPU by a peer copy.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "exec/sink.hpp"
#include "gpu/assemble.hpp"
#include "gpu/download.hpp"
#include "operators/aggregate/node_combine_buffer.hpp"
#include "plan/stage.hpp"
#include "shuffle/shuffle.hpp"

namespace hmr::detail {

class CombinedPairs final : public Sink {
 public:
  CombinedPairs(const Engine& engine, const plan::Stage& stage);

  [[nodiscard]] Routing routing() override;
  void add(Exchange& exchange, Order order, std::span<const Batch> tagged) override;
  Async<> add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                       const DeviceOutput& output) override;
  void add_counts_to(Counters& counters) const override {
    counters.node_combine_bytes = node_buffer_.bytes();
  }

  [[nodiscard]] Shuffle& shuffle() { return shuffle_; }
  [[nodiscard]] NodeCombineBuffer& node_buffer() { return node_buffer_; }

  // The rest is for the merge, in which no two threads work on one bucket.
  [[nodiscard]] std::vector<Reservation> gpu_reservations(std::uint64_t buckets_per_task) const;
  SpillableBatches take(std::uint64_t bucket);
  // A GPU's task may fail and be repeated, so it drops its buckets only once it has succeeded.
  [[nodiscard]] std::vector<BatchPart> peek(Partition buckets) const;
  void drop(Partition buckets);

 private:
  // The pairs of one map task for one bucket, in a GPU's memory.
  struct DeviceBlock {
    DeviceSlice slice;
    std::shared_ptr<SliceReader> reader;  // shared with the task's other buckets
  };

  void send(Exchange& exchange, std::uint32_t bucket, ShuffleBlock block, bool may_wait);
  // Returns whether `batch` may stay in device memory, and if so reserves the room for it.
  bool reserve_device_memory(const StreamSlot& stream_slot, const DeviceBatch& batch);

  Shuffle shuffle_;
  ExchangeOptions exchange_options_;
  Partition owned_;
  Partition for_gpus_;    // a prefix of the owned buckets
  bool reserves_always_;  // reserve buckets for the GPUs even if none has kept any pairs
  std::size_t least_direct_bytes_;
  std::size_t least_kept_bytes_ = SIZE_MAX;
  NodeCombineBuffer node_buffer_;

  std::mutex mutex_;
  std::vector<std::vector<DeviceBlock>> on_gpus_;  // by the index among the owned buckets
  std::vector<std::size_t> free_device_bytes_;     // by GPU
  bool has_device_blocks_ = false;
};

}  // namespace hmr::detail
