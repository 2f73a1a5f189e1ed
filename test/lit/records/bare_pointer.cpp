// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

void run(const hmr::Context& cx, const long* table) {
  cx.range(0, 9)
      .map([=](long i) { return std::pair(table + i, i); })
      // CHECK: bare_pointer.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'std::pair<const long *, long>.first', which is a pointer
      .reduce_by_key([](long a, long b) { return a + b; })
      .sort_by_key()
      .collect();
}
