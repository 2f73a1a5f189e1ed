// The standard library gives the same on the GPU. nvcc alone gets many of these wrong, and says nothing.
// RUN: %hmrc %gpu %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
// CHECK: compared 1368
// CHECK-NOT: {{.}}
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <iostream>
#include <numbers>
#include <numeric>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include <hmr/hmr.hpp>

// NOLINTBEGIN(bugprone-narrowing-conversions, performance-type-promotion-in-math-fn, readability-implicit-bool-conversion)
#define PUT(...) put(std::pair(__LINE__, static_cast<double>(__VA_ARGS__)))

template <class T>
void transcendental_functions(T x, const auto& put) {
  using namespace std;
  PUT(acos(x / 9) + acosh(x + 1) + asin(x / 9) + asinh(x) + atan(x) + atan2(x, x + 1) + atanh(x / 9));
  PUT(cbrt(x) + cos(x) + cosh(x) + erf(x) + erfc(x) + exp(x) + exp2(x) + expm1(x) + lgamma(x + 1));
  PUT(log(x + 1) + log10(x + 1) + log1p(x) + log2(x + 1) + logb(x + 1) + ilogb(x + 1) + pow(x, 3));
  PUT(sin(x) + sinh(x) + sqrt(x) + tan(x) + tanh(x) + tgamma(x + 1) + hypot(x, 2) + hypot(x, x, x + 1));
}
constexpr int kLastTranscendentalLine = __LINE__;

template <class T>
void exact_functions(T x, const auto& put) {
  using namespace std;
  PUT(ceil(x) + floor(x) + round(x) + trunc(x) + rint(x) + nearbyint(x) + lround(x) + llround(x) + lrint(x));
  PUT(fabs(-x) + abs(-x) + copysign(x, -1) + fdim(x, 2) + fmax(x, 2) + fmin(x, 2) + fmod(x, 2) + fma(x, x, x));
  PUT(remainder(x, 3) + ldexp(x, 2) + scalbn(x, 3) + nextafter(x, x + 1) + lerp(x, 2 * x, x));
  PUT(isnan(x) + 2 * isinf(x) + 4 * isfinite(x) + 8 * isnormal(x) + 16 * signbit(-x) + 32 * fpclassify(x));
  PUT(isless(x, 2) + 2 * isgreater(x, 2) + 4 * isunordered(x, 2) + 8 * islessgreater(x, 2));
}

void real_functions(auto x, const auto& put) {
  transcendental_functions(x, put);
  exact_functions(x, put);
}

template <class T>
void bit_functions(T x, const auto& put) {
  PUT(std::popcount(x) + 100 * std::countl_zero(x) + 10000 * std::countr_zero(x));
  PUT(std::countl_one(x) + 100 * std::countr_one(x) + 10000 * std::bit_width(x));
  PUT(std::bit_ceil(x) + std::bit_floor(x) + std::has_single_bit(x) + std::rotl(x, 3));
  PUT(std::gcd(x, T{24}) + std::lcm(x, T{6}) + std::midpoint(x, T{200}));
}

bool descending(long a, long b) { return a > b; }
long negated(long x) { return -x; }
long doubled(long x) { return 2 * x; }
constexpr std::array<long (*)(long), 2> kSteps{negated, doubled};

void algorithms(long n, const auto& put) {
  std::array<long, 20> all{};
  for (long i = 0; i < 20; ++i) all[i] = (i * 7 + n) % 11;
  std::array<long, 20> copy{};
  std::copy(all.begin(), all.end(), copy.begin());
  PUT(copy == all);
  std::sort(copy.begin(), copy.end(), descending);
  PUT(copy[n] + 100 * (copy < all) + kSteps[n % 2](n));
  std::ranges::sort(copy);
  PUT(std::ranges::lower_bound(copy, n) - copy.begin() + *std::ranges::max_element(all));
  std::rotate(copy.begin(), copy.begin() + n, copy.end());
  PUT(std::inner_product(all.begin(), all.end(), copy.begin(), 0L) + std::span(all).subspan(n).front());
  std::partial_sum(all.begin(), all.end(), copy.begin());
  std::adjacent_difference(copy.begin(), copy.end(), copy.begin());
  std::iota(all.begin(), all.begin() + n, n);
  std::inclusive_scan(all.begin(), all.end(), all.begin());
  PUT(std::reduce(all.begin(), all.end()) + std::transform_reduce(all.begin(), all.end(), copy.begin(), 0L) + std::max({n, 3L, all[0]}) + std::clamp(n, 2L, 5L) + std::min(1.0 * n, std::numbers::pi));
  PUT(std::div(n, 3L).quot + 10 * std::div(n, 3L).rem + __builtin_bswap32(n) + __builtin_ctz(n + 1));
  long squares = 0;
  for (const long i : std::views::iota(0L, n) | std::views::transform([](long x) { return x * x; })) squares += i;
  PUT(squares);
}

// It has constructors of its own, and so is no literal type.
struct Tally {
  long n;
  Tally() : n(negated(0)) {}
  Tally(long start) : n(doubled(start)) {}
  Tally(const Tally& other) : n(other.n) {}  // NOLINT(modernize-use-equals-default)
  Tally& operator=(const Tally&) = default;
  auto operator<=>(const Tally&) const = default;
};

// Each of the classic algorithms, over elements that are moved as bytes and over some that are not.
template <class T>
void classic_algorithms(long n, const auto& put) {
  using namespace std;
  array<T, 12> a{};
  array<T, 12> b{};
  array<T, 24> out{};
  for (long i = 0; i < 12; ++i) a[i] = T((i * 5 + n) % 7), b[i] = T((i * 3 + n) % 5);
  const T key = T(n % 7);
  const auto is_small = [&](const T& x) { return x < key; };
  const auto digest = [&](const auto& all) {
    double sum = 0;
    for (const T& x : all) sum = fmod(sum * 3 + (x < T(2)) + 2 * (x < T(4)) + 4 * (x < T(5)), 1e9);
    return sum;
  };
  const auto first = a.begin();
  const auto last = a.end();
  PUT(find(first, last, key) - first + 100 * count(first, last, key) + 1e4 * (adjacent_find(first, last) - first));
  PUT(all_of(first, last, is_small) + 2 * any_of(first, last, is_small) + 4 * is_permutation(first, last, b.begin()));
  PUT(mismatch(first, last, b.begin()).first - first + 100 * (search(first, last, first + 3, first + 5) - first));
  PUT(minmax_element(first, last).second - first + 100 * (*next(first, n) < *prev(last, n + 1)) + 1e3 * (a < b));
  PUT((reverse(first, last), rotate(first, first + n, last), swap_ranges(first, first + 3, b.begin()), digest(a)));
  PUT((copy_backward(first, first + 8, last), fill_n(first, 2, key), replace(first, last, T(1), T(6)), digest(a)));
  PUT((next_permutation(first, last), shift_left(first, last, 2), partition(first, last, is_small) - first));
  PUT((nth_element(first, first + n, last), a[n] < key));
  PUT((make_heap(first, last), pop_heap(first, last), partial_sort(first, first + 4, last), a[3] < key));
  sort(first, last);
  sort(b.begin(), b.end());
  PUT(lower_bound(first, last, key) - first + 100 * (upper_bound(first, last, key) - first));
  PUT(binary_search(first, last, key) + 2 * (equal_range(first, last, key).second - first) + 100 * is_sorted(first, last));
  PUT((merge(first, last, b.begin(), b.end(), out.begin()), digest(out)));
  PUT(set_intersection(first, last, b.begin(), b.end(), out.begin()) - out.begin() + 100 * includes(first, last, first + 2, last));
  PUT(unique(first, last) - first + 100 * (remove(b.begin(), b.end(), key) - b.begin()));
  PUT(get<0>(make_tuple(key, 1)) < pair(a[1], 1).first || optional(key) < min({a[0], b[3]}));
}

// The builtins that hmrc allows, from where nvcc would drop one in silence.
constexpr double builtins(long n, long* cells) {
  if (std::is_constant_evaluated()) return 0;
  long product = 0;
  __builtin_memset(cells, 0, 2 * sizeof(long));
  __builtin_memcpy(cells + 1, &n, sizeof(long));
  if (__builtin_expect(n > 100, 0)) __builtin_unreachable();
  const long* same = __builtin_launder(static_cast<long*>(__builtin_assume_aligned(__builtin_addressof(cells[1]), 8)));
  return *same + cells[0] + 16 * __builtin_ffs(n) + 256 * __builtin_ffsll(n << 33) + 65536 * __builtin_parityl(n) +
         __builtin_mul_overflow(n, 1L << 61, &product) + (n < __builtin_huge_val()) + __builtin_isnan(n * __builtin_inf()) +
         __builtin_isinf(-1.0 / (n % 2)) + __builtin_isnan(n + __builtin_nan("")) + __builtin_bswap16(n);
}

void vocabulary(long n, const auto& put) {
  long first = 0;
  std::tie(first, std::ignore) = std::pair(n, 2);
  const auto [a, b] = std::tuple(n, 0.5);
  PUT(first + a + b + (std::tuple(n, 1) < std::tuple(4L, 2)) + std::apply(std::plus(), std::pair(n, n)));
  std::optional<long> maybe = n % 2 == 0 ? std::optional(n) : std::nullopt;
  PUT(maybe.value_or(-1) + (maybe < 4L) + ((n <=> 3L) == std::strong_ordering::less));
  const auto either = n % 2 == 0 ? std::variant<long, double>(n) : std::variant<long, double>(0.5);
  PUT(std::visit([](auto x) { return 2.0 * x; }, either));
}

void text(long n, const std::string& captured, const auto& put) {
  const std::string_view view = captured;
  PUT(captured.find('a', n) + captured.rfind("an") + captured.find_first_of("nd") + captured.length());
  PUT((view.substr(n % 3, 3) == "ana") + 2 * (captured < "band") + 4 * (captured == hmr::Str("banana")));
  PUT(std::strlen(captured.c_str()) + (std::strcmp(captured.c_str(), "banana") == 0) + captured.starts_with("ba"));
  PUT(std::count(captured.rbegin(), captured.rend(), 'a') + (std::memcmp(captured.data(), "band", 3) == 0));
}
// NOLINTEND(bugprone-narrowing-conversions, performance-type-promotion-in-math-fn, readability-implicit-bool-conversion)

int main() {
  const hmr::Context cx;
  const std::string captured = "banana";
  const auto all = [&] HMR_FN(long n, auto& put) {
    real_functions(0.75 * static_cast<double>(n), put);
    real_functions(0.75F * static_cast<float>(n), put);
    real_functions(static_cast<int>(n), put);
    bit_functions(static_cast<unsigned char>(n * 13), put);
    bit_functions(static_cast<unsigned>(n * 1300), put);
    bit_functions(static_cast<unsigned long>(n) << 40, put);
    bit_functions(static_cast<unsigned long long>(n) << 33, put);
    for (long round = 0; round < 8; ++round) algorithms(n + round, put);
    classic_algorithms<long>(n, put);
    classic_algorithms<unsigned char>(n, put);
    classic_algorithms<Tally>(n, put);
    long cells[2]{1, 1};
    PUT(builtins(n, cells));
    vocabulary(n, put);
    text(n, captured, put);
  };
  using Result = std::pair<int, double>;
  std::vector<Result> wanted;
  const auto keep = [&](const Result& result) { wanted.push_back(result); };
  for (long n = 0; n < 9; ++n) all(n, keep);

  const auto found = cx.range(0, 9).flat_map<Result>(all).collect();
  std::cout << "compared " << (found.size() == wanted.size() ? found.size() : 0) << "\n";
  for (std::size_t i = 0; i < std::min(found.size(), wanted.size()); ++i) {
    const auto [line, value] = wanted[i];
    // Only the transcendental functions, which come first, may differ in their last bits.
    const double tolerance = line <= kLastTranscendentalLine ? 1e-5 * std::abs(value) : 0;
    if (!(std::abs(found[i].second - value) <= tolerance)) {
      std::cout << "line " << line << " gives " << found[i].second << " for " << value << "\n";
    }
  }
}
