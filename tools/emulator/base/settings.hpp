// What the environment asks of the emulator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hmr::emulator {

struct Settings {
  std::vector<int> visible_devices;  // physical indices, in the order of their ordinals
  std::size_t memory_bytes;          // of each device
  std::uint64_t seed;
};

// Throws on a bad value.
Settings read_settings();

}  // namespace hmr::emulator
