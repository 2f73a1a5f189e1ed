// The device that is presented: the limits of compute capability 9.0, on a chip so small that a
// grid sized by occupancy has four blocks.
#pragma once

#include <array>
#include <cstddef>

namespace hmr::emulator {

using Extent = std::array<unsigned, 3>;

inline constexpr int kMostDevices = 16;
inline constexpr int kArchitecture = 90;
inline constexpr int kMultiprocessors = 2;
inline constexpr int kBlocksPerMultiprocessor = 2;

inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kBarriersPerBlock = 16;
inline constexpr unsigned kMostThreadsPerBlock = 1024;
inline constexpr Extent kLargestBlock = {1024, 1024, 64};
inline constexpr Extent kLargestGrid = {0x7fffffff, 65535, 65535};

inline constexpr std::size_t kMostParameterBytes = 32764;
inline constexpr std::size_t kMostLocalBytes = 512 << 10;
inline constexpr std::size_t kDefaultSharedBytes = 48 << 10;
inline constexpr std::size_t kMostSharedBytes = 227 << 10;    // for a kernel that opts in
inline constexpr std::size_t kReservedSharedBytes = 1 << 10;  // taken from each block
inline constexpr std::size_t kSharedBytesPerMultiprocessor = 228 << 10;

constexpr std::size_t volume(const Extent& extent) {
  return std::size_t{extent[0]} * extent[1] * extent[2];
}

constexpr std::size_t round_up(std::size_t size, std::size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

}  // namespace hmr::emulator
