// What a GPU's feeder and the task tracker must agree on.
#pragma once

#include <cstdint>

namespace hmr::detail {

// One each to upload, compute and download, and one that the host is filling.
inline constexpr int kStreamSlots = 4;

// A GPU goes only forward through these.
enum class GpuState : std::uint8_t { kCold, kStarting, kReady, kFailed };

}  // namespace hmr::detail
