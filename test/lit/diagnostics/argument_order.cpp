// RUN: %hmrc --gpu=none --emit-dir %t.dir %s 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %if cuda %{ %hmrc --emit-dir %t.dir %s 2>&1 | grep "order of a call's arguments; .* on CPUs only" %}
// RUN: %if cuda %{ not %hmrc --gpu=emulated --emit-dir %t.dir %s %}
#include <algorithm>

#include <hmr/hmr.hpp>

struct Random {
  long state;
  long next() { return state = (state * 5 + 1) % 16; }
};

long gap(long a, long b) { return a - b; }

long run(const hmr::Context& cx) {
  const auto lambda = [] HMR_FN(long i) {
    Random one{i};
    Random other{i};
    const long ordered = gap(one.next(), other.next()) + std::max({one.next(), one.next()});
    // CHECK: argument_order.cpp:[[#@LINE+1]]:22: warning: one argument of this call changes 'one' and another uses it, {{.*}}: compute them in statements of their own
    return ordered + gap(one.next(), one.next());
  };
  return cx.range(0, 9).map(lambda).sum();
}
