#pragma once

#include <cstddef>
#include <cstring>

namespace hmr::detail {

// A memcpy for sizes that are mostly 32 or less, where two moves that may overlap are much quicker
// than a call.
inline void copy_short(std::byte* to, const std::byte* from, std::size_t size) {
  const auto both_ends = [&](std::size_t width) {
    std::memcpy(to, from, width);
    std::memcpy(to + size - width, from + size - width, width);
  };
  if (size > 16) return size > 32 ? void(std::memcpy(to, from, size)) : both_ends(16);
  if (size >= 8) return both_ends(8);
  if (size >= 4) return both_ends(4);
  for (std::size_t i = 0; i < size; ++i) to[i] = from[i];
}

}  // namespace hmr::detail
