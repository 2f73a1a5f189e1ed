// Stands for an installed header-only library.
#pragma once

#include <hmr/hmr.hpp>

#include "inline.hpp"

namespace vectors {

template <class T, int N>
struct Vec {
  T parts[N];

  VECTORS_INLINE const T& operator[](int i) const { return parts[i]; }
};

template <class T, int N>
VECTORS_INLINE T dot(const Vec<T, N>& a, const Vec<T, N>& b) {
  T sum{};
  for (int i = 0; i < N; ++i) sum += detail::product(a[i], b[i]);
  return sum;
}

inline long doubled_sum(const hmr::Dataset<long>& numbers) {
  return numbers.map([] HMR_FN(long i) { return detail::product(i, 2L); }).sum();
}

}  // namespace vectors
