#pragma once

#include <cstdint>
#include <random>

namespace hmr::detail {

// Returns a random word for a name that no other rank or job will choose.
inline std::uint64_t random_word() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

}  // namespace hmr::detail
