#pragma once

#include <cstdint>
#include <optional>

#include "gpu/device_batch.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// What a kernel reads: the rows of a batch, or a range of integers. The lane holds its memory.
struct DeviceInput {
  std::uint64_t records = 0;
  std::int64_t first = 0;  // of a range
  std::optional<DeviceBatch> batch{};

  static DeviceInput of(const DeviceBatch& batch) { return {batch.rows(), 0, batch}; }
  // A record of a range counts as 8 bytes.
  [[nodiscard]] InputSize size() const {
    return {records, batch ? batch->layout.size() : records * sizeof(first)};
  }
};

// Brings the records of some splits to the lane's GPU, as one input. Pieces of a stored dataset
// stay there for the next time.
Async<DeviceInput> load(StreamSlot& stream_slot, const Source& source, Partition splits);

}  // namespace hmr::detail
