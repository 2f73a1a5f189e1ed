// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: plain_error.cpp:[[#@LINE+1]]:64: error: use of undeclared identifier 'no_such_name'
  return cx.range(0, 9).map([] HMR_FN(long i) -> long { return no_such_name + i; }).sum();
  // CHECK-NEXT: return cx.range
  // CHECK-NEXT: ^
}
