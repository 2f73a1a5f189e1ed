// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <functional>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx, long (*f)(long)) {
  // CHECK: captured_function.cpp:[[#@LINE+1]]:57: error: an HMR_FN lambda cannot capture 'f'
  return cx.range(0, 9).map([&] HMR_FN(long i) { return f(i); }).count();
}
