#pragma once

#include "gpu/stream_slot.hpp"

namespace hmr::detail {

// Makes the context, if this is the first call for the lane's GPU; that can take a second. False if
// the GPU cannot be used: another job may have filled it, or have it to itself. Never throws.
bool start_gpu(StreamSlot& stream_slot);

}  // namespace hmr::detail
