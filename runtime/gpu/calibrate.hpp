#pragma once

#include <chrono>

#include "base/rates.hpp"
#include "gpu/stream_slot.hpp"

namespace hmr::detail {

// Measures a GPU in a few milliseconds. The GPU began to start at `start`, and has run nothing yet.
// Throws DoesNotFit or a GpuError.
GpuRates calibrate(StreamSlot& stream_slot, std::chrono::steady_clock::time_point start);

}  // namespace hmr::detail
