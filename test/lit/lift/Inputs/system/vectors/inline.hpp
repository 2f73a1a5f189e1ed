#pragma once

#define VECTORS_INLINE inline __attribute__((always_inline))

namespace vectors::detail {
template <class T>
constexpr T product(T a, T b) {
  return a * b;
}
}  // namespace vectors::detail
