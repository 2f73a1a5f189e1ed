// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <cmath>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: library_for_cpu.cpp:[[#@LINE+1]]:56: error: an HMR_FN lambda cannot {{.*}}'std::cyl_bessel_j'
  return cx.range(0, 9).map([] HMR_FN(long i) { return std::cyl_bessel_j(0.0, static_cast<double>(i)); }).count();
}
