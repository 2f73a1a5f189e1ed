// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long scale = 2;

// CHECK: [[#@LINE+1]]:{{.*}} error: an HMR_FN lambda cannot use the mutable global 'scale'
long inner(long i) { return i * scale; }
// CHECK: [[#@LINE+1]]:{{.*}} note: reached through this call of 'inner'
long outer(long i) { return inner(i); }

long run(const hmr::Context& cx) {
  // CHECK: [[#@LINE+1]]:{{.*}} note: reached through this call of 'outer'
  return cx.range(0, 9).map([] HMR_FN(long i) { return outer(i); }).sum();
}
