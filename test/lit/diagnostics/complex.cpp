// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

double run(const hmr::Context& cx) {
  return cx.range(0, 9)
      .map([] HMR_FN(long) {
        // CHECK: complex.cpp:[[#@LINE+1]]:{{.*}} error: an HMR_FN lambda cannot compute with C's _Complex, {{.*}}: use std::complex
        return __real__ __builtin_complex(0.0, 1.0);
      })
      .sum();
}
