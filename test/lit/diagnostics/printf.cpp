// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <cstdio>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: printf.cpp:[[#@LINE+1]]:56: error: an HMR_FN lambda cannot do input or output, as 'printf' does: return the data
  return cx.range(0, 9).map([] HMR_FN(long i) { return std::printf("%ld", i); }).count();
}
