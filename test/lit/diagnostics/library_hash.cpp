// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <functional>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: library_hash.cpp:[[#@LINE+1]]:56: error: an HMR_FN lambda cannot call 'std::hash::operator()', which exists only for the CPU: write the computation out
  return cx.range(0, 9).map([] HMR_FN(long i) { return std::hash<long>()(i); }).count();
}
