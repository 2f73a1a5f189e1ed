// A stage that hmrc cannot slice still runs on the CPU, and the user is told.
// RUN: %hmrc --gpu=none %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: not %hmrc --gpu=cuda --emit-dir %t.dir %s 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: %if cuda %{ %hmrc --emit-dir %t.dir %s 2>&1 | FileCheck %s --check-prefix=WARNING %}
#include <iostream>

#include <hmr/hmr.hpp>

template <class... Terms>
long plus_all(const hmr::Context& cx, Terms... terms) {
  // ERROR: [[#@LINE+2]]:{{.*}} error: hmrc cannot make a CUDA kernel of this stage, because it captures the pack 'terms'
  // WARNING: [[#@LINE+1]]:{{.*}} warning: {{.*}}; it will run on CPUs only
  return cx.range(0, 10).map([=] HMR_FN(long i) { return ((i * i) + ... + terms); }).sum();
}

int main() {
  const hmr::Context cx;
  // CHECK: 285 315
  std::cout << plus_all(cx) << " " << plus_all(cx, 1, 2L) << "\n";

  const auto boxed = cx.range(0, 10).map([] HMR_FN(auto i) {
    // ERROR: [[#@LINE+1]]:{{.*}} error: {{.*}} declared inside a lambda
    struct Box {
      long square;
    };
    return Box{i * i};
  });
  // CHECK-NEXT: 285
  std::cout << boxed.cache().map([] HMR_FN(auto box) { return box.square; }).sum() << "\n";
}
