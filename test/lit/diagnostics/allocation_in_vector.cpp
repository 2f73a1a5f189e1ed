// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <vector>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: allocation_in_vector.cpp:[[#@LINE+1]]:56: error: an HMR_FN lambda cannot allocate memory, as 'std::vector' does: use hmr::Text<N> or std::array
  return cx.range(0, 9).map([] HMR_FN(long i) { return std::vector<long>(i).size(); }).count();
}
