// A base that is a dependent name keeps its fields, with a default constructor and without.
// RUN: %hmrc %gpu -O1 --std=gnu++23 %s -o %t
// RUN: %t | FileCheck %s
#include <cstdio>
#include <type_traits>

#include <hmr/hmr.hpp>

struct Small {
  short count;
};

struct Large {
  long count;
};

template <bool Big>
// NOLINTNEXTLINE(modernize-type-traits): the dependent name is the case
struct Tally : std::conditional<Big, Large, Small>::type {
  char tag;
};

struct Family {
  template <class T>
  struct Member {
    T value;
  };
};

template <class F>
struct Made : F::template Member<int> {
  explicit Made(int value) : F::template Member<int>{value} {}
};

int main() {
  const hmr::Context cx;
  const auto numbers = cx.range(3, 5);
  const auto tallies = numbers.map([] HMR_FN(long i) { return Tally<true>{{i << 40}, 't'}; });
  const auto made = numbers.map([] HMR_FN(long i) { return Made<Family>(int(i)); });
  const Tally<true> tally = tallies.collect()[1];
  // CHECK: 4 t 3
  std::printf("%ld %c %d\n", tally.count >> 40, tally.tag, made.collect()[0].value);
}
