// The definitions that a GPU executor and the task tracker share.
#pragma once

#include <cstdint>

namespace hmr::detail {

// One slot each uploads, computes and downloads, while the host fills the fourth.
inline constexpr int kStreamSlots = 4;

// A GPU goes only forward through these.
enum class GpuState : std::uint8_t { kCold, kStarting, kReady, kFailed };

}  // namespace hmr::detail
