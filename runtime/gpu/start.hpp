#pragma once

#include "gpu/stream_slot.hpp"

namespace hmr::detail {

// Creates the CUDA context on the first call for a GPU, which can take a second. Returns false if
// the GPU cannot be used, as when another job has filled it or holds it exclusively. Never throws.
bool start_gpu(StreamSlot& stream_slot);

}  // namespace hmr::detail
