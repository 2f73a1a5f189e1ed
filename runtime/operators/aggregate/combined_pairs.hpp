// The sink of reduce_by_key's map, which shuffles the combiners' output. It adds two things to the
// shuffle. Pairs for other ranks may first wait in a NodeCombineBuffer. And a rank gives the first
// of its buckets to its GPUs: what a GPU has combined for those stays in device memory, and reaches
// the merging GPU by a peer copy.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exec/sink.hpp"
#include "operators/aggregate/node_combine_buffer.hpp"
#include "plan/stage.hpp"
#include "shuffle/shuffle.hpp"

namespace hmr::detail {

class CombinedPairs final : public Sink {
 public:
  CombinedPairs(const Engine& engine, const plan::Stage& stage);

  [[nodiscard]] Routing routing() override;
  void add(Exchange& exchange, Order order, const Batch& tagged) override {
    add_all(exchange, order, {&tagged, 1});
  }
  void add_all(Exchange& exchange, Order order, std::span<const Batch> tagged) override;
  Async<> add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                       const DeviceOutput& output) override;
  void add_counts_to(Counters& counters) const override {
    counters.node_combine_bytes = node_buffer_.bytes();
  }

  [[nodiscard]] Shuffle& shuffle() { return shuffle_; }
  [[nodiscard]] NodeCombineBuffer& node_buffer() { return node_buffer_; }

  // For the merge.
  [[nodiscard]] std::vector<Reservation> gpu_reservations(std::uint64_t buckets_per_task) const;

 private:
  void send(Exchange& exchange, std::uint32_t bucket, ShuffleBlock block, bool may_wait);

  const Engine& engine_;
  Shuffle shuffle_;
  ExchangeOptions exchange_options_;
  Partition owned_;
  Partition for_gpus_;    // a prefix of the owned buckets
  bool reserves_always_;  // reserve buckets for the GPUs even if none has kept any pairs
  std::size_t least_kept_bytes_ = SIZE_MAX;
  NodeCombineBuffer node_buffer_;
};

}  // namespace hmr::detail
