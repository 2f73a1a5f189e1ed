// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <algorithm>
#include <cstdio>

#include <hmr/hmr.hpp>

struct Score {
  long points;

  bool operator<(const Score& other) const {
    // CHECK: behind_the_library.cpp:[[#@LINE+1]]:5: error: an HMR_FN lambda cannot do input or output, as 'puts' does
    std::puts("compared");
    return points < other.points;
  }
};

// CHECK: behind_the_library.cpp:[[#@LINE+1]]:{{.*}} note: reached through this call of 'std::max'
long best(long i) { return std::max(Score{i}, Score{3}).points; }

long run(const hmr::Context& cx) {
  // CHECK: behind_the_library.cpp:[[#@LINE+1]]:{{.*}} note: reached through this call of 'best'
  return cx.range(0, 9).map([] HMR_FN(long i) { return best(i); }).sum();
}
