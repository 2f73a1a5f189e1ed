// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: long_double.cpp:[[#@LINE+1]]:78: error: an HMR_FN lambda cannot compute in long double, which a GPU does not have: use double
  return cx.range(0, 9).map([] HMR_FN(long i) { return static_cast<double>(i / 3.0L); }).count();
}
