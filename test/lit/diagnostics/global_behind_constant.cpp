// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long scale = 2;

long run(const hmr::Context& cx) {
  const long& factor = scale;
  // CHECK: global_behind_constant.cpp:[[#@LINE+1]]:60: error: an HMR_FN lambda cannot use the mutable global 'scale'
  return cx.range(0, 9).map([] HMR_FN(long i) { return i * factor; }).sum();
}
