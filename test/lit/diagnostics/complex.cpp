// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <complex>

#include <hmr/hmr.hpp>

double run(const hmr::Context& cx) {
  // CHECK: complex.cpp:[[#@LINE+1]]:{{.*}} error: an HMR_FN lambda cannot compute with std::complex, {{.*}}: use a struct
  return cx.range(0, 9).map([] HMR_FN(long) { return (std::complex(0.0, 1.0) * 2.0).imag(); }).sum();
}
