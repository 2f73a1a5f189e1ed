// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: throw.cpp:[[#@LINE+1]]:64: error: an HMR_FN lambda cannot throw or catch: stop the job with hmr::fail
  return cx.range(0, 9).map([] HMR_FN(long i) { return i < 0 ? throw hmr::Error("negative") : i; }).count();
}
