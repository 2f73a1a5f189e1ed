// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <string>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: allocation_in_to_string.cpp:[[#@LINE+1]]:56: error: an HMR_FN lambda cannot allocate memory, as '{{std::.*string}}' does
  return cx.range(0, 9).map([] HMR_FN(long i) { return std::to_string(i).size(); }).count();
}
