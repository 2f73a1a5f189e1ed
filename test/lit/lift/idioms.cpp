// The idioms of real programs.
// RUN: %hmrc %gpu %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
#include <array>
#include <iterator>
#include <numeric>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "Inputs/print_sum.hpp"

enum class Operation : char {
#define OPERATION(name, result) name,
#include "Inputs/operations.def"
#undef OPERATION
};

long apply(Operation operation, long a, long b) {
  switch (operation) {
#define OPERATION(name, result) \
  case Operation::name: return result;
#include "Inputs/operations.def"
#undef OPERATION
  }
  return 0;
}

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

struct Counter {
  // NOLINTBEGIN(readability-identifier-naming)
  using value_type = long;
  using difference_type = long;
  using pointer = const long*;
  using reference = long;
  using iterator_category = std::input_iterator_tag;
  // NOLINTEND(readability-identifier-naming)

  long at;

  long operator*() const { return at; }
  Counter& operator++() { return ++at, *this; }
  bool operator==(const Counter&) const = default;
};

constexpr auto kSquares = [] {
  std::array<long, 10> squares{};
  for (long i = 0; i < 10; ++i) squares[i] = i * i;
  return squares;
}();
inline constexpr const char* kNames[] = {"a", "b"};
template <class T>
constexpr T kFloor = T(3);

struct Config {
  std::string name = "two";
  std::vector<std::vector<long>> rows{{1}, {2, 3}};
  std::vector<bool> flags{true, false};
  std::optional<long> bias = 10;
};

auto times(long k) {
  return [k] HMR_FN(long i) { return i * k; };
}

auto neighbours(long i) {
  struct Neighbours {
    long below;
    long above;
  };
  return Neighbours{i - 1, i + 1};
}

template <class T>
struct Outer {
  struct Inner {
    T weight;
    template <class U>
    void print(const hmr::Context& cx, U first_name) const;  // NOLINT(*-parameter-name)
  };
};

template <class T>
template <class U>
void Outer<T>::Inner::print(const hmr::Context& cx, U offset) const {
  print_sum(cx, "nested", [=, this] HMR_FN(long i) { return i * weight + offset + long{sizeof(Inner)}; });
}

int main() {
  const hmr::Context cx;
  // CHECK: included 100
  print_sum(cx, "included", [] HMR_FN(long i) { return apply(i % 2 == 1 ? Operation::kAdd : Operation::kMultiply, i, 3); });
  // CHECK-NEXT: visited 25
  print_sum(cx, "visited", [] HMR_FN(long i) {
    using Either = std::variant<long, bool>;
    return std::visit(Overloaded{[](long number) { return number; }, [](bool) { return 1L; }}, i % 2 == 0 ? Either(i) : Either(true));
  });
  // CHECK-NEXT: iterated 120
  print_sum(cx, "iterated", [] HMR_FN(long i) { return std::accumulate(Counter{0}, Counter{i}, 0L); });
  // CHECK-NEXT: tables 341
  print_sum(cx, "tables", [] HMR_FN(long i) { return kSquares[i] + *kNames[i % 2] - 'a' + std::max(kFloor<long>, i); });

  const Config config;
  // CHECK-NEXT: config 180
  print_sum(cx, "config", [&] HMR_FN(long) {
    long total = config.bias.value_or(0) + (config.name == "two" ? 1 : 0);
    for (const auto& row : config.rows) total = std::accumulate(row.begin(), row.end(), total);
    for (const auto flag : config.flags) total += flag ? 1 : 0;
    return total;
  });

  // CHECK-NEXT: made 135
  print_sum(cx, "made", times(3));
  // CHECK-NEXT: made inside 90
  print_sum(cx, "made inside", [] HMR_FN(long i) { return times(i)(2); });
  const auto pairs = cx.range(0, 10).map([] HMR_FN(long i) { return neighbours(i); }).cache();
  // CHECK-NEXT: 275
  std::cout << pairs.map([] HMR_FN(const auto& each) {
                      const auto [below, above] = each;
                      return below * above;
                    })
                   .sum()
            << "\n";

  const long start = cx.size();
  const auto triangle = [&](const auto& self, long n) -> long { return n == 0 ? start : n + self(self, n - 1); };
  // CHECK-NEXT: recursive 175
  print_sum(cx, "recursive", [&] HMR_FN(long i) { return triangle(triangle, i); });
  constexpr long kParts[] = {1, 2};
  const auto boxed = cx.range(0, 10).map([&] HMR_FN(long i) {
    struct Box {
      long value;
    };
    return Box{triangle(triangle, 0) + kParts[i % 2]};
  });
  // CHECK-NEXT: 25
  std::cout << boxed.cache().map([] HMR_FN(auto box) { return box.value; }).sum() << "\n";
  // CHECK-NEXT: nested 140
  Outer<int>::Inner{2}.print(cx, 1L);
}
