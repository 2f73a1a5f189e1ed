// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long next_id() {
  static long issued = 0;
  // CHECK: static_local.cpp:[[#@LINE+1]]:12: error: an HMR_FN lambda cannot use the mutable static 'issued'
  return ++issued;
}

long run(const hmr::Context& cx) {
  // CHECK: static_local.cpp:[[#@LINE+1]]:{{.*}} note: reached through this call of 'next_id'
  return cx.range(0, 9).map([] HMR_FN(long) { return next_id(); }).sum();
}
