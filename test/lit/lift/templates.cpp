// Lambdas in templates of every kind.
// RUN: %hmrc %gpu %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
#include <array>
#include <concepts>
#include <iostream>
#include <type_traits>
#include <utility>
#include <vector>

#include "Inputs/print_sum.hpp"

template <class... Terms>
void variadic(const hmr::Context& cx, Terms... terms) {
  print_sum(cx, "variadic", [=] HMR_FN(long i) { return ((i * i) + ... + terms); });
}

template <class... Types, std::size_t... I>
void two_packs(const hmr::Context& cx, std::index_sequence<I...> /*indices*/, Types... values) {
  print_sum(cx, "two packs", [... doubled = 2 * values] HMR_FN(long i) {
    return i + ((static_cast<long>(I * sizeof(Types)) + doubled) + ...);
  });
}

void abbreviated(const hmr::Context& cx, auto scale, auto&& log) {
  log << "abbreviated ";
  log << cx.range(0, 10).map([scale] HMR_FN(auto... i) { return ((i * scale) + ...); }).sum() << "\n";
}

template <class F>
void twice(const hmr::Context& cx, F f) {
  print_sum(cx, "twice", [f] HMR_FN(long i) { return f(f(i)); });
}

template <class... Steps>
auto in_turn(Steps... steps) {
  return [=] HMR_FN(long i) { return ((i = steps(i)), ...); };
}

struct Pair {
  long a;
  long b;
};

template <class T, bool Logs>
void branches(const hmr::Context& cx, T value, long extra) {
  using Bare = std::remove_cv_t<T>;
  print_sum(cx, "branches", [&] HMR_FN(long i) {
    if constexpr (Logs) std::cout << std::vector<long>(i).size();
    if constexpr (std::is_arithmetic_v<Bare>) {
      return i * value;
    } else {
      return i * value.a + value.b + extra;
    }
  });
}

template <int Degree>
struct Power {
  static constexpr long of(long x) { return x * Power<Degree - 1>::of(x); }
};
template <>
struct Power<0> {
  static constexpr long of(long /*x*/) { return 1; }
};

long cube(long x) { return x * x * x; }

template <class Policy, template <int> class Family, long (*Function)(long)>
void policies(const hmr::Context& cx) {
  print_sum(cx, "policies", [] HMR_FN(long i) { return Policy::of(i) + Family<1>::of(i) + Function(i); });
}

template <class T>
void local_type(const hmr::Context& cx, T step) {
  struct Stepper {
    T step;
    [[nodiscard]] T after(long n) const { return step * static_cast<T>(n); }
  };
  const Stepper stepper{step};
  print_sum(cx, "local type", [stepper] HMR_FN(long i) { return stepper.after(i); });
}

template <class T>
struct IsWide : std::false_type {};
template <>
struct IsWide<long> : std::true_type {};

template <class T>
concept Measured = requires(const T& value) { value.length(); };

struct Rod {
  long inches;
  [[nodiscard]] long length() const {
    std::cout << "never on a GPU";
    return inches;
  }
};

template <class T>
  requires IsWide<T>::value
long rank_of(T /*value*/) {
  return 1;
}
long rank_of(Measured auto /*value*/) { return 10; }
long rank_of(auto /*value*/) { return 100; }

// The name of this Box does not demangle.
template <class... Terms>
long box_in_variadic(const hmr::Context& cx, Terms... terms) {
  const auto same = [] HMR_FN(long x) { return x; };
  const auto boxed = cx.range(0, 10).map([=] HMR_FN(auto&&... parts) {
    struct Box {
      long sum;
    };
    return Box{same((parts + ...)) + (terms + ...)};
  });
  return boxed.map([] HMR_FN(auto box) { return box.sum; }).sum();
}

int main() {
  const hmr::Context cx;
  // CHECK: variadic 285
  variadic(cx);
  // CHECK-NEXT: variadic 315
  variadic(cx, 1, 2L);
  // CHECK-NEXT: two packs 185
  two_packs(cx, std::index_sequence<0, 1>(), 1, 2L);
  // CHECK-NEXT: abbreviated 90
  abbreviated(cx, 2, std::cout);
  // CHECK-NEXT: abbreviated 22.5
  abbreviated(cx, 0.5, std::cout);

  // CHECK-NEXT: forwarding 45
  print_sum(cx, "forwarding", [] HMR_FN(auto&&... all) { return (all + ...); });

  const long three = cx.size() + 2;
  // CHECK-NEXT: twice 65
  twice(cx, [](long i) { return i + 1; });
  // CHECK-NEXT: twice 180
  twice(cx, [](long i) { return i * 2; });
  // CHECK-NEXT: twice 405
  twice(cx, [&](long i) { return i * three; });
  // CHECK-NEXT: in turn 165
  print_sum(cx, "in turn", in_turn([](long i) { return i + 1; }, [&](long i) { return i * three; }));

  // CHECK-NEXT: branches 90
  branches<long, false>(cx, 2, 7);
  // CHECK-NEXT: branches 125
  branches<Pair, false>(cx, {1, 1}, 7);
  // CHECK-NEXT: policies 2355
  policies<Power<2>, Power, cube>(cx);
  // CHECK-NEXT: policies 4095
  policies<Power<3>, Power, cube>(cx);
  // CHECK-NEXT: local type 135
  local_type(cx, 3L);
  // CHECK-NEXT: local type 11.25
  local_type(cx, 0.25);
  // CHECK-NEXT: constrained 1110
  print_sum(cx, "constrained", [] HMR_FN(long i) { return rank_of(i) + rank_of(Rod{i}) + rank_of(1); });

  const auto scaled = [&](auto factor) {
    print_sum(cx, "in generic", [=] HMR_FN(long i) {
      decltype(factor) product = factor;
      product *= static_cast<decltype(factor)>(i);
      return product;
    });
  };
  // CHECK-NEXT: in generic 90
  scaled(2);
  // CHECK-NEXT: in generic 22.5
  scaled(0.5);

  const auto boxed = cx.range(0, 10).map([] HMR_FN(auto i) {
    struct Box {
      decltype(i) square;
    };
    return Box{i * i};
  });
  // CHECK-NEXT: box 285
  std::cout << "box " << boxed.cache().map([] HMR_FN(auto box) { return box.square; }).sum() << "\n";

  // CHECK-NEXT: box in variadic 45
  std::cout << "box in variadic " << box_in_variadic(cx, 0) << "\n";
}
