// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <cstdlib>

#include <hmr/hmr.hpp>

const long kSeed = std::rand();

long run(const hmr::Context& cx) {
  // CHECK: runtime_constant.cpp:[[#@LINE+1]]:60: error: an HMR_FN lambda cannot use 'kSeed', whose value is not known at compile time: make it constexpr, or capture a copy
  return cx.range(0, 9).map([] HMR_FN(long i) { return i + kSeed; }).count();
}
