// RUN: not %hmrc --gpu=cuda --emit-dir %t.dir %s 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %hmrc --gpu=cuda -DUNARY --emit-dir %t.dir %s 2>&1 | FileCheck %s --check-prefix=UNARY
#include <hmr/hmr.hpp>

template <class... Numbers>
auto accepted(const hmr::Context& cx, Numbers... terms) {
  return cx.range(0, 9)
      .map([=] HMR_FN(auto i) {
        long sum = (terms + ... + i);
        if constexpr (sizeof...(terms) != 0) sum = (sum + ... + terms);
        return sum;
      })
      .map([=] HMR_FN(long i) { return (i + ... + terms); })
      .sum();
}

template <class... Numbers>
auto refused(const hmr::Context& cx, Numbers... terms) {
#ifdef UNARY
  // UNARY: empty_fold.cpp:[[#@LINE+1]]:3: error: {{.*}} nvcc cannot fold an empty pack from the left
  return cx.range(0, 9).filter([=] HMR_FN(auto i) { return (... && (i > terms)); }).sum();
#else
  // CHECK: empty_fold.cpp:[[#@LINE+1]]:3: error: {{.*}} nvcc cannot fold an empty pack from the left {{.*}}put the pack before the dots
  return cx.range(0, 9).map([=] HMR_FN(auto i) { return (i + ... + terms); }).sum();
#endif
}

auto run(const hmr::Context& cx) { return accepted(cx) + accepted(cx, 1, 2) + refused(cx); }
