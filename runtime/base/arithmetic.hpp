#pragma once

#include <cstddef>
#include <cstdint>

namespace hmr::detail {

inline constexpr std::size_t kWord = sizeof(std::uint64_t);

constexpr std::uint64_t divide_up(std::uint64_t total, std::uint64_t part) {
  return total / part + (total % part != 0 ? 1 : 0);
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

// A `whole` of zero counts as one.
constexpr double ratio(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole != 0 ? whole : 1);
}

// The result is capped at 2^63, so that a range of any length can be planned.
constexpr std::uint64_t scaled(std::uint64_t count, double factor) {
  const double product = static_cast<double>(count) * factor;
  return static_cast<std::uint64_t>(product > 0x1p63 ? 0x1p63 : product);
}

// A bijective mix, in which each bit of the result depends on all bits of the word.
constexpr std::uint64_t scrambled(std::uint64_t word) {
  constexpr std::uint64_t kOddFactor = 0x9e3779b97f4a7c15;
  for (int round = 0; round < 2; ++round) word = (word ^ word >> 32) * kOddFactor;
  return word ^ word >> 32;
}

// Returns where share `index` starts, when `total` is cut into `shares` that differ by at most one.
constexpr std::uint64_t share_start(std::uint64_t total, std::uint64_t shares,
                                    std::uint64_t index) {
  const std::uint64_t larger = total % shares;
  return total / shares * index + (index < larger ? index : larger);
}

}  // namespace hmr::detail
