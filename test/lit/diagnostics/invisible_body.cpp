// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long elsewhere(long i);

long run(const hmr::Context& cx) {
  // CHECK: invisible_body.cpp:[[#@LINE+1]]:56: error: an HMR_FN lambda cannot call 'elsewhere', whose body is not visible: define it in a header
  return cx.range(0, 9).map([] HMR_FN(long i) { return elsewhere(i); }).count();
}
