// RUN: %hmrc %gpu %s -o %t
// RUN: %t | FileCheck %s
// RUN: %if cuda %{ env HMR_DEVICES=gpu %t | FileCheck %s %}
#include <array>
#include <cassert>
#include <iostream>
#include <optional>

#include <hmr/hmr.hpp>

template <class F>
void print_error(const hmr::Context& cx, F f) {
  try {
    cx.range(0, 10).map(f).sum();
  } catch (const hmr::Error& error) {
    std::cout << error.what() << " / " << error.where() << "\n";
  }
}

int main() {
  const hmr::Context cx;
  // CHECK: assertion failed: i != 7 (in the lambda at {{.*}}failed_checks.cpp:[[#@LINE+1]])
  print_error(cx, [] HMR_FN(long i) {
    assert(i != 7);
    return i;
  });
  // CHECK-NEXT: array::at{{.*}} / in the lambda at {{.*}}:[[#@LINE+1]]
  print_error(cx, [] HMR_FN(long i) { return std::array{1, 2}.at(i); });
  // CHECK-NEXT: bad optional access / in the lambda at {{.*}}:[[#@LINE+1]]
  print_error(cx, [] HMR_FN(long) { return hmr::parse<int>("x").value(); });
}
