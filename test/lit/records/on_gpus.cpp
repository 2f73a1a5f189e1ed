// Variants, durations and structs with no default constructor, as records and as captures.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %hmrc %gpu -O1 %s -o program
// RUN: env HMR_DEVICES=cpu ./program | FileCheck %s
// RUN: %if cuda %{ %on_gpu ./program | FileCheck %s %}
// RUN: %if cuda %{ %ran_on_gpus gpu.json %}
#include <chrono>
#include <cstdio>
#include <span>
#include <variant>

#include <hmr/hmr.hpp>

using Shape = std::variant<std::monostate, long, std::pair<int, float>, long>;
using Token = std::variant<long, hmr::Str>;

struct Point {
  long x;
  long y;
};

class Stay {
 public:
  Stay(int room, long seconds) : place_(room, 1), length_(seconds) {}
  [[nodiscard]] long cost() const { return place_.first * length_.count(); }

 private:
  std::pair<int, int> place_;
  std::chrono::seconds length_;
};

Shape shape_of(long i) {
  if (i % 4 == 0) return {};
  if (i % 4 == 1) return Shape(std::in_place_index<1>, i);
  if (i % 4 == 2) return std::pair(static_cast<int>(i), 0.5F);
  return Shape(std::in_place_index<3>, i);
}

long weight(const Shape& shape) {
  if (const auto* both = std::get_if<2>(&shape)) return both->first * 100L;
  if (shape.index() == 0) return 1'000'000;
  return shape.index() == 1 ? std::get<1>(shape) : -10 * std::get<3>(shape);
}

int main() {
  const hmr::Context cx;
  const auto shapes =
      cx.range(0, 8).map([] HMR_FN(long i) { return std::pair(shape_of(i), Stay(2, i)); }).cache();
  // CHECK: 2000762
  std::printf("%ld\n", shapes.map([] HMR_FN(const auto& p) { return weight(p.first) + p.second.cost(); }).sum());

  const std::vector<Token> tokens{7L, hmr::Str("seven"), hmr::Str("7")};
  const std::vector<Point> points{{1, 2}, {3, 4}};
  const std::span<const Point> some(points);
  const std::vector<long> numbers{0, 10, 100};
  const std::span<const long> scale = std::span(numbers).subspan(1);
  // CHECK-NEXT: 7{{ +}}520
  // CHECK-NEXT: {{^ }}7 520
  // CHECK-NEXT: {{^ }}seven 520
  std::fflush(stdout);
  cx.range(0, 12)
      .map([&] HMR_FN(long i) { return std::pair(tokens[i % 3], some[i % 2].y * scale[i % 2] - 80); })
      .reduce_by_key([] HMR_FN(long a, long b) { return a + b; })
      .sort_by_key()
      .write_lines("-");
}
