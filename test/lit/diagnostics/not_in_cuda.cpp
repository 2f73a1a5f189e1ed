// RUN: not %hmrc --gpu=cuda --emit-dir %t.dir %s 2>&1 | FileCheck %s --implicit-check-not=error:
#include <vector>

#include <hmr/hmr.hpp>

auto run(const hmr::Context& cx, const std::vector<long>& table) {
  // CHECK: not_in_cuda.cpp:[[#@LINE+1]]:3: error: hmrc cannot make CUDA kernels of this code, {{.*}}no member named 'capacity'
  return cx.range(0, 9).map([&] HMR_FN(long i) { return i + table.capacity(); }).sum();
}
