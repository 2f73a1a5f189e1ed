// RUN: %hmrc %gpu %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
#include <algorithm>
#include <array>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

#define PRINT(...) std::cout << (__VA_ARGS__) << "\n"

struct Model {
  std::vector<long> weights;
  long bias;
};

static long apply(const Model& model, const std::vector<long>& extra, long i) {
  return model.weights[i % model.weights.size()] + model.bias + extra.at(0);
}

static void read_when_the_operator_is_called(const hmr::Context& cx) {
  long k = 1;
  const auto times_k = [&] HMR_FN(long i) { return i * k; };
  k = 2;
  const auto lifted = cx.range(0, 10).map(times_k);
  k = 3;
  // CHECK: 90
  PRINT(lifted.sum());
  // CHECK-NEXT: 135
  PRINT(cx.range(0, 10).map(times_k).sum());
  // CHECK-NEXT: 21
  PRINT(times_k(7));
}

static hmr::Dataset<long> outlives_its_captures(const hmr::Context& cx) {
  const Model model{{1, 2}, 10};
  const std::vector<long> extra{100};
  const std::string text = "a long text that does not fit inside the string itself";
  const hmr::Str view = text;
  return cx.range(0, 4).map([&] HMR_FN(long i) {
    return apply(model, extra, i) + (text[i] == view[i] && view[i] == ' ' ? 1000 : 0);
  });
}

int main() {
  const hmr::Context cx;
  const auto digits = cx.range(0, 10);
  read_when_the_operator_is_called(cx);
  // CHECK-NEXT: 1446
  PRINT(outlives_its_captures(cx).sum());

  const long plain[2][2] = {{1, 2}, {3, 4}};
  const std::array<int, 2> standard{10, 20};
  const auto [low, high] = std::pair(100L, 1000L);
  // CHECK-NEXT: 11225
  PRINT(digits.map([=, twice = 2 * standard[0] / 8] HMR_FN(long i) {
                return plain[1][i % 2] + standard[i % 2] + low + high + 2L * twice;
              })
            .sum());

  constexpr int kLimit = 4;
  const int size = 3;
  // CHECK-NEXT: 60
  PRINT(digits.map([&] HMR_FN(long i) {
                const std::array<long, kLimit + size> zeros{};
                return std::min(static_cast<int>(i), kLimit) + zeros[0] + size;
              })
            .sum());

  const auto firsts = digits.take(3);
  const auto square = [](long i) { return i * i; };
  long offset = 1;
  const auto shift = [&offset](long i) { return i + offset; };
  const auto composed = digits.map([&] HMR_FN(long i) { return shift(square(firsts[i % 3])); });
  offset = 5;
  // CHECK-NEXT: 25
  PRINT(composed.sum());
}
