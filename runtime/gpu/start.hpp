#pragma once

#include "gpu/stream_slot.hpp"

namespace hmr::detail {

// The first call for a GPU creates its CUDA context, which can take a second, and measures the card
// for the cost model. Returns false if the GPU cannot be used, as when another job has filled it or
// holds it exclusively. Never throws.
bool start_gpu(StreamSlot& stream_slot);

}  // namespace hmr::detail
