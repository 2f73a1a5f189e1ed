// Lambdas, structs and macros from headers, in a program of two files.
// RUN: %hmrc %gpu -DSCALE=3 -c %s -o %t.o
// RUN: %hmrc %gpu %t.o %S/Inputs/second_file.cpp -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
#include <iostream>

#include "Inputs/geometry.hpp"
#include "Inputs/scale.hpp"

using geometry::Point;

hmr::Dataset<Point> shifted(const hmr::Dataset<Point>& points, long by);
long squares_in_second_file(const hmr::Context& cx);

int main() {
  const hmr::Context cx;
  // CHECK: 285 285
  std::cout << geometry::sum_of_squares(cx) << " " << squares_in_second_file(cx) << "\n";
  // CHECK-NEXT: 570 2025 22.5
  std::cout << geometry::sum_of_powers<long, 2>(cx, 2) << " " << geometry::sum_of_powers<long, 3>(cx, 1)
            << " " << geometry::sum_of_powers<double, 1>(cx, 0.5) << "\n";

  const auto points = cx.range(0, 10).map([] HMR_FN(long i) { return Point{i, SCALED(i)}; });
  const Point total = shifted(points, 1).reduce({0, 0}, [] HMR_FN(Point a, Point b) { return a + b; });
  // CHECK-NEXT: 55 135
  std::cout << total.x << " " << total.y << "\n";
}
