// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <cstdlib>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: abort.cpp:[[#@LINE+1]]:64: error: an HMR_FN lambda cannot end the process with 'abort': stop the job with hmr::fail
  return cx.range(0, 9).map([] HMR_FN(long i) { return i < 0 ? std::abort(), 0 : i; }).count();
}
