#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace hmr::detail {

inline constexpr std::size_t kDegreeClasses = 256;

// A byte that grows with the degree, four times in each octave. The degrees that are usual in road
// networks and grids all have the lowest class.
constexpr std::uint8_t degree_class(std::uint64_t degree) {
  constexpr std::uint64_t kLowDegree = 8;
  if (degree <= kLowDegree) return 0;
  const auto dropped_bits = static_cast<unsigned>(std::bit_width(degree)) - 3;
  return static_cast<std::uint8_t>(std::uint64_t{4} * dropped_bits + (degree >> dropped_bits));
}

}  // namespace hmr::detail
