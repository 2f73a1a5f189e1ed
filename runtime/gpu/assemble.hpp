// Joins rows from the host and from any GPU of the rank into one batch on the lane's GPU.
#pragma once

#include <variant>
#include <vector>

#include "data/batch.hpp"
#include "gpu/device_batch.hpp"

namespace hmr::detail {

using BatchPart = std::variant<Batch, DeviceSlice>;

// The parts' rows, in order. The copies may still be under way when it returns.
Async<DeviceBatch> assemble(StreamSlot& stream_slot, Schema schema, std::vector<BatchPart> parts);

// A kernel's output gets its memory before its size is known. If much of that is unused, this gives
// a complete copy that takes no more than it needs, and otherwise the batch itself.
Async<DeviceBatch> shrink_to_fit(StreamSlot& stream_slot, DeviceBatch batch);

}  // namespace hmr::detail
