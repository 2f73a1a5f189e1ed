// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  const hmr::Dataset<long> digits = cx.range(0, 9);
  // CHECK: nested_action.cpp:[[#@LINE+1]]:53: error: an HMR_FN lambda cannot capture 'digits', which has the type 'hmr::Dataset<long>'
  return digits.map([&] HMR_FN(long i) { return i + digits.count(); }).sum();
}
