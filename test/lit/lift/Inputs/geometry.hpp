#pragma once

#include <hmr/hmr.hpp>

#include "scale.hpp"

namespace geometry {

struct Point {
  long x;
  long y;

  [[nodiscard]] long norm() const { return x * x + y * y; }
  void print() const;  // not visible, and not needed by any kernel
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }

inline long sum_of_squares(const hmr::Context& cx) {
  return cx.range(0, 10).map([] HMR_FN(long i) { return Point{i, 0}.norm(); }).sum();
}

template <class T, int Power>
T sum_of_powers(const hmr::Context& cx, T weight) {
  return cx.range(0, 10)
      .map([=] HMR_FN(long i) {
        T product = weight;
        for (int n = 0; n < Power; ++n) product *= static_cast<T>(i);
        return product;
      })
      .sum();
}

}  // namespace geometry
