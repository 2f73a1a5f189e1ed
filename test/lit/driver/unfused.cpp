// The vectorizer of g++ 12 would fuse these products with their sums, and so round them once.
// REQUIRES: avx2
// RUN: hmrc --gpu=none %s -o %t
// RUN: env HMR_CPU_VARIANT=baseline %t | FileCheck %s
// RUN: env HMR_CPU_VARIANT=avx2 %t | FileCheck %s
// RUN: %t | FileCheck %s
// CHECK: 0 of 1000 differ
#include <cstdio>

#include <hmr/hmr.hpp>

namespace {

struct Point {
  double x;
  double y;
};

double rounded_product(double a, double b) {
  const volatile double product = a * b;
  return product;
}

}  // namespace

int main() {
  const hmr::Context cx;
  const auto points = cx.range(0, 1000)
                          .map([] HMR_FN(long i) {
                            const auto x = static_cast<double>(i);
                            return Point{x / 7, 1 / (x + 3)};
                          })
                          .cache();
  const Point turn{0.6, 0.8};
  const auto before = points.collect();
  const auto after =
      points
          .map([turn] HMR_FN(const Point& p) {
            return Point{p.x * turn.x - p.y * turn.y, p.x * turn.y + p.y * turn.x};
          })
          .collect();
  int differing = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const auto [x, y] = before[i];
    const bool is_same = after[i].x == rounded_product(x, turn.x) - rounded_product(y, turn.y) &&
                         after[i].y == rounded_product(x, turn.y) + rounded_product(y, turn.x);
    differing += is_same ? 0 : 1;
  }
  std::printf("%d of %zu differ\n", differing, after.size());
}
