// The second parse finds what slicing has changed. The CPU can still run the stage.
// RUN: not %hmrc --gpu=cuda --emit-dir %t.dir %s 2>&1 | FileCheck %s -DLEVEL=error
// RUN: %if cuda %{ %hmrc --emit-dir %t.dir %s 2>&1 | FileCheck %s -DLEVEL=warning %}
// RUN: %if cuda %{ test ! -e %t.dir/other_meaning.device.cu %}
#include <vector>

#include <hmr/hmr.hpp>

auto run(const hmr::Context& cx, const std::vector<long>& table) {
  // CHECK: other_meaning.cpp:[[#@LINE+1]]:3: [[LEVEL]]: hmrc cannot make CUDA kernels of this code, because on the CPU this line works out 24 at compile time, and on a GPU it works out 16
  return cx.range(0, 9).map([&] HMR_FN(long i) { return table[i] + sizeof(std::vector<long>); }).sum();
}
