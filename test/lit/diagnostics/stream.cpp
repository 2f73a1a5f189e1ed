// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <iostream>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: stream.cpp:[[#@LINE+1]]:57: error: an HMR_FN lambda cannot do input or output, as 'std::cout' does: return the data
  return cx.range(0, 9).map([] HMR_FN(long i) { return (std::cout << i).good(); }).count();
}
