// What a lambda calls and names comes along.
// RUN: %hmrc %gpu %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <optional>
#include <tuple>
#include <vector>

#include <hmr/hmr.hpp>

using namespace std;  // the slice must keep it

namespace outer::inner {
enum class Colour : uint8_t { kRed,
                              kGreen };
constexpr array<int, 3> kPrimes{2, 3, 5};
constexpr int kCap = 4, kUnused = 5;  // NOLINT(readability-isolate-declaration)

long factorial(long n);
long factorial(long n) { return n < 2 ? 1 : n * factorial(n - 1); }
long kind(int /*value*/) { return 1; }
long kind(double /*value*/) { return 2; }

template <class T>
long width(T /*value*/) {
  return sizeof(T);
}
template <>
long width(char /*value*/) {
  return 100;
}
}  // namespace outer::inner

namespace short_name = outer::inner;

namespace {
struct Version {
  int major;
  int minor;
  friend bool operator<(Version a, Version b) { return tie(a.major, a.minor) < tie(b.major, b.minor); }
};

template <class T>
struct Boxed {
  T value;
  [[nodiscard]] T doubled() const { return value + value; }
};

optional<long> half(long n) { return n % 2 == 0 ? optional(n / 2) : nullopt; }
constexpr auto kNegate = [] HMR_FN(long i) { return -i; };
}  // namespace

int main() {
  const hmr::Context cx;
  const auto digits = cx.range(0, 10);
  // CHECK: 409114
  cout << digits.map([] HMR_FN(long i) { return short_name::factorial(i); }).sum() << "\n";
  // CHECK-NEXT: 1110
  cout << digits.map([] HMR_FN(auto i) {
                  using namespace outer::inner;
                  return kind(1) + kind(1.0) + width(i) + width('c');
                })
              .sum()
       << "\n";

  using outer::inner::kPrimes;
  // CHECK-NEXT: 62
  cout << digits.map([] HMR_FN(long i) {
                  return kPrimes[i % 3] + min(static_cast<int>(i), outer::inner::kCap);
                })
              .sum()
       << "\n";
  // CHECK-NEXT: 50
  cout << digits.map([] HMR_FN(long i) { return abs(-0.5) + sqrt(static_cast<double>(i * i)); }).sum() << "\n";
  // CHECK-NEXT: 160
  cout << digits.map([]<class T> HMR_FN(T i) {
                  const Version newer = max(Version{1, static_cast<int>(i)}, Version{1, 0});
                  return newer.minor + Boxed<T>{i}.doubled() + half(i).value_or(0) +
                         popcount(static_cast<unsigned>(i));
                })
              .sum()
       << "\n";

  struct Local {
    outer::inner::Colour colour;
    long amount;
  };
  using Locals = vector<Local>;
  static const long kBonus[] = {0, 100};
  const Locals locals{{outer::inner::Colour::kGreen, 7}, {outer::inner::Colour::kRed, 9}};
  // CHECK-NEXT: -116
  cout << cx.parallelize(locals)
              .map([] HMR_FN(const Local& each) { return each.amount + kBonus[static_cast<int>(each.colour)]; })
              .map(kNegate)
              .sum()
       << "\n";
}
