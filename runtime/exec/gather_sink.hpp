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
  enum Destination : std::uint8_t { kRoot, kOwnRank };
  // Returns nothing to drop the batch.
  using Encode = std::function<std::optional<Buffer>(const Batch&)>;

  GatherSink(const Engine& engine, const char* name, Destination destination, Encode encode)
      : Sink(name),
        destination_(destination),
        encode_(std::move(encode)),
        blocks_(engine.buffer_manager(), SpillArena::kTransient) {}

  [[nodiscard]] Routing routing() override;
  void add(Exchange& exchange, Order order, std::span<const Batch> batches) override;

  // After the phase, either of these returns what this rank has received.
  std::vector<BufferedBlock> take_blocks() { return blocks_.take(); }
  SpillableBatches take_batches(Schema schema) { return blocks_.take_batches(0, schema); }

 private:
  Destination destination_;
  Encode encode_;
  PartitionBuffers blocks_;
};

// Throws if `action` has gathered more bytes on one rank than the memory budget allows.
void check_result_size(const Engine& engine, const std::string& action, std::uint64_t bytes);

}  // namespace hmr::detail
