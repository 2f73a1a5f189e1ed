// hmrc recognizes the reducers that are a sum, a minimum or a maximum in each field, and no others.
// tools/differential/forms/reducers.toml checks the results of such reducers.
// RUN: %hmrc --gpu=cuda --remarks -w --emit-dir %t %s 2>&1 | grep 'the reducer of' > %t.remarks
// RUN: %python %S/Inputs/check_reducers.py %s %t.remarks
// RUN: FileCheck %s < %t/reducers.device.cu
// CHECK-DAG: register_stage<Stage{{[0-9]+}}, hmr::detail::FieldOps<hmr::detail::FieldOp::kMaximum, hmr::detail::FieldOp::kSum, hmr::detail::FieldOp::kMinimum>>();
// CHECK-DAG: register_stage<Stage{{[0-9]+}}>();
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include <hmr/hmr.hpp>

// NOLINTBEGIN: many of these are odd on purpose
template <class V, class F>
void reduce(F f) {
  static_cast<void>(hmr::Dataset<std::pair<int, V>>().reduce_by_key(f));
}

struct Xy {
  int x, y;
};
struct Defaults {
  long sum = 0;
  long count = 1;
};
struct Base {
  short least;
};
struct Nested : Base {
  Xy point;
  double sums[2];
};
struct Xor {
  unsigned bits;
};
enum class Level { kLow,
                   kHigh };

class Money {
 public:
  explicit Money(long cents = 0) : cents_(cents) {}
  Money& operator+=(const Money& other) {
    cents_ += other.cents_;
    return *this;
  }
  friend Money operator+(Money a, const Money& b) { return a += b; }

 private:
  long cents_;
};

Xor operator+(Xor a, Xor b) { return {a.bits ^ b.bits}; }
void raise_to(int* most, int value) {
  if (value <= *most) return;
  *most = value;
}
template <class T>
const T& lesser(const T& a, const T& b) {
  if (b < a) return b;
  return a;
}

using Pair = std::pair<long, double>;
using Triple = std::tuple<int, long, float>;
using Array = std::array<float, 64>;
using Points = std::array<Xy, 2>;

template <class T, bool Adds>
void in_a_template() {
  reduce<T>([] HMR_FN(T a, T b) { if constexpr (Adds) return a + b; else return a * b; });  // is: sum | no: '*'
}

void recognized(int unused) {
  reduce<int>([] HMR_FN(int a, int b) { return a + b; });                                                      // is: sum
  reduce<double>([] HMR_FN(const double& a, const double& b) { return b + a; });                               // is: sum
  reduce<unsigned>([] HMR_FN(auto a, auto b) { a += b; return a; });                                                             // is: sum
  reduce<int>([] HMR_FN(long a, long b) -> int { return a + b; });                                             // is: sum
  reduce<int>([] HMR_FN(unsigned a, unsigned b) -> int { return a + b; });                                     // is: sum
  reduce<char>([] HMR_FN(char a, char b) -> char { return a + b; });                                           // is: sum
  reduce<float>([] HMR_FN(double a, double b) { return a + b; });                                              // is: sum
  reduce<long>([unused] HMR_FN(auto&&... both) { return (both + ...); });                                      // is: sum
  reduce<long>([] HMR_FN(long a, long b) { return std::plus<>()(a, b); });                                     // is: sum
  reduce<long>([] HMR_FN(long a, long b) { return std::min(a, b); });                                          // is: minimum
  reduce<float>([] HMR_FN(float a, float b) { return std::max(b, a); });                                       // is: maximum
  reduce<float>([] HMR_FN(float a, float b) { return std::fmin(a, b); });                                      // is: minimum
  reduce<float>([] HMR_FN(float a, float b) { return fmax(a, b); });                                           // is: maximum
  reduce<double>([] HMR_FN(double a, double b) { return a >= b ? a : b; });                                    // is: maximum
  reduce<unsigned>([] HMR_FN(long a, long b) -> unsigned { if (a > b) return b; return a; });                                                 // is: minimum
  reduce<int>([] HMR_FN(int a, int b) { raise_to(&a, b); return a; });                                                                    // is: maximum
  reduce<int>([] HMR_FN(int a, int b) { if (b < a) std::swap(a, b); return a; });                                                                    // is: minimum
  reduce<Money>([] HMR_FN(const Money& a, const Money& b) { return a + b; });                                  // is: sum
  reduce<Pair>([] HMR_FN(Pair a, Pair b) { return Pair(a.first + b.first, lesser(a.second, b.second)); });     // is: sum, minimum
  reduce<Pair>([] HMR_FN(auto a, auto b) { return std::make_pair(a.first + b.first, a.second + b.second); });  // is: sum x 2
  reduce<Xy>([] HMR_FN(Xy a, Xy b) -> Xy { return {.x = std::max(a.x, b.x), .y = a.y + b.y}; });               // is: maximum, sum
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { Xy c{}; c.x += a.x; c.x += b.x; c.y = a.y + b.y; return c; });                                                                       // is: sum x 2
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { a.y += b.y; if (a.x < b.x) return a; a.x = b.x; return a; });                                                                       // is: minimum, sum
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { const auto add = [&](int& to) { to += b.y; }; add(a.y); a.x += b.x; return a; });                                                                       // is: sum x 2
  reduce<Triple>([] HMR_FN(const Triple& a, const Triple& b) {                                                 // is: maximum, sum, minimum
    const auto [most, sum, least] = a;
    return std::tuple(std::max(most, std::get<0>(b)), sum + std::get<1>(b), std::min(least, std::get<2>(b)));
  });
  reduce<Array>([] HMR_FN(Array a, const Array& b) {  // is: maximum x 64
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (b[i] <= a[i]) continue;
      a[i] = b[i];
    }
    return a;
  });
  reduce<Array>([] HMR_FN(Array a, const Array& b) {  // is: sum x 64
    std::transform(a.begin(), a.end(), b.begin(), a.begin(), std::plus<>());
    return a;
  });
  reduce<Points>([] HMR_FN(Points a, Points b) {  // is: sum, minimum, sum, minimum
    int i = 0;
    for (Xy& each : a) each = {each.x + b.at(i).x, std::min(each.y, b[i].y)}, i++;
    return a;
  });
  reduce<Nested>([] HMR_FN(Nested a, Nested b) {  // is: minimum, maximum x 2, sum x 2
    return Nested{{std::min(a.least, b.least)}, {std::max(a.point.x, b.point.x), std::max(a.point.y, b.point.y)}, {a.sums[0] + b.sums[0], a.sums[1] + b.sums[1]}};
  });
  const auto add = [] HMR_FN(long a, long b) { return a + b; };
  reduce<long>([&] HMR_FN(long a, long b) { return add(a, b); });    // is: sum
  const auto generic = [] HMR_FN(auto a, auto b) { return a + b; };  // is: sum | no: '^'
  reduce<long>(generic);
  reduce<Xor>(generic);
  in_a_template<int, true>();
  in_a_template<long, false>();
}

void near_misses(int bias, bool adds, const hmr::Counter& calls) {
  reduce<int>([] HMR_FN(int a, int b) { return a + b + 1; });                               // no: its result is not
  reduce<int>([] HMR_FN(int a, int) { return a + a; });                                     // no: its result is not
  reduce<int>([] HMR_FN(int a, int b) { return a + b + b; });                               // no: its result is not
  reduce<int>([] HMR_FN(int a, int) { return a; });                                         // no: its result is not
  reduce<int>([] HMR_FN(int a, int b) { return a - b; });                                   // no: '-'
  reduce<int>([] HMR_FN(int a, int b) { return std::min(a + b, 100); });                    // no: its result is not
  reduce<int>([] HMR_FN(int a, int b) { return a + b < a ? a : a + b; });                   // no: its result is not
  reduce<int>([] HMR_FN(int a, int b) { return a == b ? a : a + b; });                      // no: its result is not
  reduce<int>([] HMR_FN(int a, int b) { return a == b ? 0 : std::max(a, b); });             // no: its result is not
  reduce<int>([] HMR_FN(int a, int b) { return short(a) + short(b); });                     // no: its result is not
  reduce<long>([] HMR_FN(long a, long b) -> int { return a + b; });                         // no: its result is not
  reduce<long>([] HMR_FN(double a, double b) -> long { return a + b; });                    // no: its result is not
  reduce<long>([] HMR_FN(long a, long b) -> long { return std::fmin(a, b); });              // no: its result is not
  reduce<double>([] HMR_FN(float a, float b) { return a + b; });                            // no: its result is not
  reduce<double>([] HMR_FN(double a, double b) -> float { return std::max(a, b); });        // no: its result is not
  reduce<float>([] HMR_FN(auto a, auto b) { return int(a) + int(b); });                     // no: its result is not
  reduce<int>([] HMR_FN(int a, int b) -> int { return std::min<unsigned>(a, b); });         // no: its result is not
  reduce<unsigned>([] HMR_FN(int a, int b) -> unsigned { return std::max(a, b); });         // no: its result is not
  reduce<double>([] HMR_FN(double a, double b) { return a != a || a < b ? a : b; });        // no: its result is not
  reduce<double>([] HMR_FN(double a, double b) { return b != b ? a : a + b; });             // no: its result is not
  reduce<int>([=] HMR_FN(int a, int b) { return a + b + bias; });                           // no: a capture
  reduce<int>([=] HMR_FN(int a, int b) { return adds ? a + b : std::max(a, b); });          // no: a capture
  reduce<int>([&] HMR_FN(int a, int b) { calls.add(1); return a + b; });                                                // no: it
  reduce<int>([] HMR_FN(int a, int b) { if (a < 0) hmr::fail("negative"); return a + b; });                                                 // no: it can fail
  reduce<int>([] HMR_FN(long a, long b) { return a + b; });                                 // no: it
  reduce<int>([] HMR_FN(int a, int b) { while (a < b) ++a; return a; });                                                 // no: no fixed length
  reduce<bool>([] HMR_FN(bool a, bool b) { return a + b; });                                // no: holds a 'bool'
  reduce<Level>([] HMR_FN(Level a, Level b) { return std::max(a, b); });                    // no: holds a 'Level'
  reduce<hmr::Decimal<2>>([] HMR_FN(auto a, auto b) { return a + b; });                     // no: holds a
  reduce<std::optional<int>>([] HMR_FN(auto a, auto b) { return std::max(a, b); });         // no: holds a
  reduce<hmr::Str>([] HMR_FN(hmr::Str a, hmr::Str b) { return std::min(a, b); });           // no: holds a
  reduce<std::array<int, 65>>([] HMR_FN(auto a, auto) { return a; });                       // no: over 64
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { return Xy{a.x + b.y, a.y + b.x}; });                   // no: its result.x is not
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { return Xy{a.y + b.y, a.x + b.x}; });                   // no: its result.x is not
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { return a.x < b.x ? b : a; });                          // no: its result.y is not
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { a.x += b.x; return a; });                                                    // no: its result.y is not
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { Xy c = a; c.x += b.x; a.y += b.y; return c; });                                                    // no: its result.y is not
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { if (b.x < a.x) return a; a.x = b.x; a.y += b.y; return a; });                                                    // no: its result.y is not
  reduce<Xy>([] HMR_FN(Xy a, Xy b) { (a.x < b.x ? a.x : a.y) += b.x; a.y += b.y; return a; });                                                    // no: its result.x is not
  reduce<Defaults>([] HMR_FN(Defaults a, Defaults b) { return Defaults{a.sum + b.sum}; });  // no: its result.count is not
  reduce<Pair>([] HMR_FN(Pair a, Pair b) { return std::max(a, b); });                       // no: it
  reduce<Array>([] HMR_FN(Array a, const Array& b) {                                        // no: its result[63] is not
    for (int i = 0; i < 63; ++i) a[i] += b[i];
    return a;
  });
  reduce<std::array<int, 2>>([] HMR_FN(auto a, auto b) {  // no: it
    for (int i = 0; i < 2; ++i) {
      if (b[i] <= a[i]) break;
      a[i] = b[i];
    }
    return a;
  });
}
// NOLINTEND
