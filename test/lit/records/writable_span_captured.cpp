// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <span>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx, std::span<long> table) {
  // CHECK: writable_span_captured.cpp:[[#@LINE+1]]:{{.*}} error: an HMR_FN lambda cannot capture 'table', which is a std::span that is writable {{.*}} std::span<const T>
  return cx.range(0, 9).map([=] HMR_FN(long i) { return table[i]; }).sum();
}
