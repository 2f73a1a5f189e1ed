// Assembles rows from the host and from any GPU of the rank into one batch on a stream slot's GPU.
#pragma once

#include <variant>
#include <vector>

#include "data/batch.hpp"
#include "gpu/device_batch.hpp"

namespace hmr::detail {

using BatchPart = std::variant<Batch, DeviceSlice>;

// Returns the parts' rows in order. The copies may still be in flight when it returns.
Async<DeviceBatch> assemble(StreamSlot& stream_slot, Schema schema, std::vector<BatchPart> parts);

// A kernel's output is allocated before its size is known. If much of that memory is unused, or if
// the batch is borrowed, this returns a finished copy of the exact size, and otherwise the batch
// itself.
Async<DeviceBatch> shrink_to_fit(StreamSlot& stream_slot, DeviceBatch batch);

}  // namespace hmr::detail
