// Does on a GPU what group_writer.hpp does on a CPU. It sorts the rows by the hashes of their keys,
// so the groups always come in the order that a CPU gives them when the order is observed.
#pragma once

#include <span>

#include <hmr/runtime/operators.hpp>

#include "gpu/device_batch.hpp"

namespace hmr::detail {

// `sides` has one batch, or two for a cogroup.
Async<DeviceBatch> group_on_gpu(StreamSlot& stream_slot, Schema result, const GroupSpec& spec,
                                std::span<const DeviceBatch> sides);

}  // namespace hmr::detail
