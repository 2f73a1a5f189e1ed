// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: allocation_by_new.cpp:[[#@LINE+1]]:57: error: an HMR_FN lambda cannot allocate memory: use
  return cx.range(0, 9).map([] HMR_FN(long i) { return *new long(i); }).count();
}
