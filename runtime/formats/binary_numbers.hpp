// What the readers of binary columns need to load and scale a number.
#pragma once

#include <cstdint>
#include <cstring>

#include <hmr/abi/spelling.hpp>

namespace hmr::detail {

template <class T>
T load_unaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(value));
  return value;
}

inline Int128 wide_power_of_ten(std::int64_t exponent) {
  Int128 power = 1;
  for (; exponent > 0; --exponent) power *= 10;
  return power;
}

}  // namespace hmr::detail
