#pragma once

#include <chrono>

#include "base/rates.hpp"
#include "gpu/stream_slot.hpp"

namespace hmr::detail {

// Takes a few milliseconds, on a GPU that has been starting since `start` and has run nothing yet.
// Throws DoesNotFit or a GpuError.
GpuRates calibrate(StreamSlot& stream_slot, std::chrono::steady_clock::time_point start);

}  // namespace hmr::detail
