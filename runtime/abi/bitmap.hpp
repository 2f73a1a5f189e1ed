// A bitmap is an array of 64-bit words, whose lowest bits come first.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hmr::detail {

inline constexpr std::size_t kWordBits = 64;

constexpr std::uint64_t bit_of(std::uint64_t index) {
  return std::uint64_t{1} << index % kWordBits;
}

constexpr bool has_bit(const std::uint64_t* bits, std::uint64_t index) {
  return (bits[index / kWordBits] >> index % kWordBits & 1) != 0;
}

}  // namespace hmr::detail
