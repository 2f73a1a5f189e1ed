// Code from an -isystem folder, and one source that is built twice.
// RUN: %hmrc %gpu -DNAME=twice -DFACTOR=2 -c %S/Inputs/scaled_sum.cpp -o %t.2.o
// RUN: %hmrc %gpu -DNAME=thrice -DFACTOR=3 -c %S/Inputs/scaled_sum.cpp -o %t.3.o
// RUN: %hmrc %gpu -isystem %S/Inputs/system %s %t.2.o %t.3.o -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
#include <iostream>
#include <vectors/inline.hpp>
#include <vectors/vec.hpp>

long twice(const hmr::Context& cx);
long thrice(const hmr::Context& cx);

int main() {
  const hmr::Context cx;
  using Vec = vectors::Vec<long, 2>;
  const Vec weights{{2, 1}};
  const auto points = cx.range(0, 10).map([] HMR_FN(long i) { return Vec{{i, 1}}; }).cache();
  // CHECK: 100 90
  std::cout << points.map([&] HMR_FN(const Vec& point) { return dot(point, weights); }).sum() << " "
            << vectors::doubled_sum(cx.range(0, 10)) << "\n";
  // CHECK-NEXT: 90 135
  std::cout << twice(cx) << " " << thrice(cx) << "\n";
}
