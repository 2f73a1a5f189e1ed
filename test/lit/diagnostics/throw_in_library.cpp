// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <bitset>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: throw_in_library.cpp:[[#@LINE+2]]:{{.*}} error: an HMR_FN lambda cannot {{.*}}'std::bitset::test'
  // CHECK-SAME: drop HMR_FN
  return cx.range(0, 9).filter([] HMR_FN(long i) { return std::bitset<8>(5).test(i); }).count();
}
