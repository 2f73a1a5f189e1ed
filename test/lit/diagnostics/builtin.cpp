// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: builtin.cpp:[[#@LINE+1]]:60: error: an HMR_FN lambda cannot call '__builtin_ia32_rdtsc', which exists only for the CPU
  return cx.range(0, 9).map([] HMR_FN(long i) { return i + __builtin_ia32_rdtsc(); }).count();
}
