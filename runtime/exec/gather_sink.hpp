// The sink of an action. It encodes each batch where it was produced, and buffers the results in
// order, on rank 0 or on the producing rank.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "exec/partition_buffers.hpp"
#include "exec/sink.hpp"

namespace hmr::detail {

class GatherSink final : public Sink {
 public:
  // With kRootInMemory the results do not count against the budget, and never spill.
  enum Destination : std::uint8_t { kRoot, kRootInMemory, kOwnRank };
  // Returns nothing to drop the batch.
  using Encode = std::function<std::optional<Buffer>(const Batch&)>;

  // Drops rows of a GPU's output before that is downloaded.
  using Narrow = std::function<Async<DeviceBatch>(StreamSlot&, const DeviceBatch&)>;

  GatherSink(const Engine& engine, const char* name, Destination destination, Encode encode,
             Narrow narrow = {})
      : Sink(name),
        destination_(destination),
        encode_(std::move(encode)),
        narrow_(std::move(narrow)),
        blocks_(engine.buffer_manager(), SpillArena::kTransient) {}

  [[nodiscard]] Routing routing() override;
  void add(Exchange& exchange, Order order, const Batch& batch) override;
  Async<> add_from_gpu(StreamSlot& stream_slot, Exchange& exchange, Order order,
                       const DeviceOutput& output) override;

  // After the phase, either of these returns what this rank has received.
  std::vector<BufferedBlock> take_blocks() { return blocks_.take(); }
  SpillableBatches take_batches(Schema schema) { return blocks_.take_batches(0, schema); }

 private:
  Destination destination_;
  Encode encode_;
  Narrow narrow_;
  PartitionBuffers blocks_;
};

// Throws if `action` has gathered more bytes on one rank than the memory budget allows.
void check_result_size(const Engine& engine, const std::string& action, std::uint64_t bytes);

}  // namespace hmr::detail
