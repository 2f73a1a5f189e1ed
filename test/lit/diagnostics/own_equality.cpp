// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Angle {
  long degrees;
};

// CHECK: [[#@LINE+1]]:{{.*}} error: 'Angle' is used as a key, but hmrc cannot derive a hash that agrees
bool operator==(Angle a, Angle b) { return (a.degrees - b.degrees) % 360 == 0; }

long run(const hmr::Context& cx) {
  return cx.range(0, 720)
      .map([] HMR_FN(long i) { return std::pair(Angle{i}, 1); })
      .reduce_by_key([] HMR_FN(int a, int b) { return a + b; })
      .count();
}
