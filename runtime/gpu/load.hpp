#pragma once

#include <cstdint>
#include <vector>

#include "gpu/device_batch.hpp"
#include "store/source.hpp"

namespace hmr::detail {

// What a kernel reads. Its memory is held by the lane.
struct DeviceInput {
  std::uint64_t records = 0;
  std::int64_t first = 0;  // of a range
  std::vector<ColumnView> columns{};

  static DeviceInput of(const DeviceBatch& batch) { return {batch.rows(), 0, batch.columns()}; }
};

// Brings the records of some splits to the lane's GPU, as one input. Pieces of a stored dataset
// stay there for the next time.
Async<DeviceInput> load(GpuLane& lane, const Source& source, Partition splits);

// Replaces each of `count` words, and a word after them, with the sum of those before it.
void sum_up(GpuLane& lane, std::uint64_t* words, std::uint64_t count);

}  // namespace hmr::detail
