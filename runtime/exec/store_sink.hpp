// The sink that makes a stored dataset. Each batch stays on the rank that produced it.
#pragma once

#include <atomic>
#include <memory>

#include "exec/partition_buffers.hpp"
#include "exec/sink.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

class StoreSink final : public Sink {
 public:
  // With `keeps_on_gpus`, what a GPU produces stays in its memory. Evicted pieces go to the host
  // and cannot spill, so that ends at half of the rank's budget.
  StoreSink(Engine& engine, Schema schema, bool keeps_on_gpus = false, std::string name = "store");

  void add(Exchange& exchange, Order order, const Batch& batch) override;
  Async<> add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                       const DeviceOutput& output) override;
  Buffer allocate(std::size_t bytes) override { return batches_.allocate(0, bytes); }

  // Adds a batch that lies in a GPU's memory as the pieces of `split`.
  void keep_on_gpu(StreamSlot& stream_slot, const DeviceBatch& batch, std::uint64_t split) {
    bytes_ += batch.layout.size();
    residency_->add_made(stream_slot, batch, split);
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // Collective. `total` are the counters of the phase that has filled the sink.
  DatasetPtr finish(const Counters& total);

 private:
  Engine& engine_;
  Schema schema_;
  bool keeps_on_gpus_;
  std::atomic<std::uint64_t> bytes_ = 0;
  PartitionBuffers batches_;
  std::shared_ptr<Residency> residency_ = std::make_shared<Residency>();
};

}  // namespace hmr::detail
