// Loops as people write them run in lanes, and give the same bits.
// RUN: hmrc --gpu=none --vectorize=always --remarks %s -o %t 2> %t.remarks
// RUN: not grep 'not vectorized' %t.remarks
// RUN: grep -c 'remark: vectorized' %t.remarks | FileCheck %s --check-prefix=ALL
// ALL: {{^}}18{{$}}
// RUN: env HMR_THREADS=2 %t | FileCheck %s
// RUN: env HMR_CPU_VARIANT=baseline %t | FileCheck %s
// RUN: %if avx2 %{ env HMR_CPU_VARIANT=avx2 %t | FileCheck %s %}
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <iostream>
#include <numeric>
#include <random>

#include "Inputs/same.hpp"

using Row = hmr::Span<float>;

struct Vec {
  double x, y;
  Vec operator-(const Vec& other) const { return {x - other.x, y - other.y}; }
  Vec& operator+=(const Vec& other) {
    x += other.x;
    y += other.y;
    return *this;
  }
  [[nodiscard]] double norm() const { return std::sqrt(x * x + y * y); }
  bool operator==(const Vec&) const = default;
};

namespace tables {
constexpr int kWeights[] = {3, 1, 4, 1, 5};
}

float distance(Row a, const std::vector<float>& b) {
  float sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::pow(a[i] - b.at(i), 2);
  return sum;
}

std::pair<int, float> closest(Row point, const std::vector<std::vector<float>>& centres) {
  std::pair<int, float> best(-1, INFINITY);
  int index = 0;
  for (const auto& centre : centres) {
    if (const float d = distance(point, centre); d < best.second) best = {index, d};
    ++index;
  }
  return best;
}

void steps_of(unsigned long n, int& steps) {
  for (; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
}

class Polynomial {
 public:
  void check(const hmr::Context& cx, const std::vector<long>& numbers) const {
    expect_same(cx, numbers, [this] HMR_FN(long i) { return at(i * scale_); });
  }

 private:
  [[nodiscard]] double at(double x) const {
    double value = 0;
    for (const double each : terms_) value = value * x + each;
    return value;
  }
  std::vector<double> terms_{1, -2, 0.5, 3};
  double scale_ = 0.01;
};

// NOLINTNEXTLINE(readability-function-cognitive-complexity): its lambdas are separate cases
int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::mt19937 random(1);
  std::vector<long> numbers(1003);
  std::iota(numbers.begin(), numbers.end(), 0);
  const int width = 5 + argc;
  std::vector<float> flat(numbers.size() * width);
  for (float& x : flat) x = std::normal_distribution<float>()(random);
  std::vector<Row> rows;
  std::vector<Vec> places;
  std::vector<std::array<float, 3>> triples;
  for (const long i : numbers) {
    rows.emplace_back(&flat[i * width], width);
    places.push_back({flat[i], flat[i + 1]});
    triples.push_back({flat[i], flat[i + 2], flat[i + 4]});
  }
  std::vector<std::vector<float>> centres(9);
  for (int i = 0; i < 9; ++i) centres[i].assign(rows[i].begin(), rows[i].end());

  expect_same(cx, rows, [&] HMR_FN(Row point) { return closest(point, centres); });
  expect_same(cx, rows, [&] HMR_FN(const auto& point) {
    float least = std::numeric_limits<float>::max();
    for (const float* c = flat.data(); c != flat.data() + 7 * width; c += width) {
      least = std::min(least, std::inner_product(point.begin(), point.end(), c, 0.0F));
    }
    return std::pair(least, point[0]);
  });
  expect_same(cx, triples, [&] HMR_FN(std::array<float, 3> point) {
    float scores[9];
    for (int c = 0; c < 9; ++c) scores[c] = hmr::squared_distance(point, Row(centres[c]).subspan(0, 3));
    return std::min_element(scores, scores + 9) - scores + scores[4];
  });
  const auto bodies = cx.parallelize(places).take(20);
  expect_same(cx, places, [&] HMR_FN(Vec here) {
    Vec pull{};
    for (const Vec& body : bodies) {
      const auto [dx, dy] = body - here;
      const double r = (body - here).norm();
      if (r == 0) continue;
      pull += Vec{dx / r, dy / std::exp(r)};
    }
    return pull;
  });
  expect_same(cx, places, [] HMR_FN(const Vec& c) {
    double x = 0, y = 0;
    for (int round = 0; round < 100; ++round) {
      if (x * x + y * y > 4) return round;
      y = 2 * std::exchange(x, x * x - y * y + c.x) * y + c.y;
    }
    return -1;
  });
  expect_same(cx, numbers, [] HMR_FN(unsigned long n) {
    int steps = 0;
    steps_of(n, steps);
    return steps;
  });
  // A lane that has left must not divide by its zero, or read past the end.
  expect_same(cx, numbers, [&] HMR_FN(long n) {
    long sum = 0;
    for (long d = n % 7; d != 0 && n + d < 1003; --d) sum += numbers[n + d] / d + tables::kWeights[d % 5];
    return sum;
  });
  const auto shifted = [&](long n) { return n + width; };
  expect_same(cx, numbers, [&] HMR_FN(long n) {
    std::array<unsigned char, 4> counts{};
    const auto note = [&](long digit) { counts[digit & 3] += 100; };
    do note(shifted(n));
    while ((n /= 3) != 0);
    return counts;
  });
  Polynomial().check(cx, numbers);

  // Ties, near ties and points that are nowhere are left to the definition.
  std::vector<float> grid(11 * width);
  for (int i = 0; i < 11 * width; ++i) grid[i] = i < 2 * width ? flat[i % width] : flat[i];
  const hmr::PointSet<float> set(grid, width);
  flat[40 * width] = NAN;
  expect_same(cx, rows, [&] HMR_FN(Row point) { return set.nearest(point); });
  flat[40 * width] = 0;

  // Rows of other lengths, after a step that makes its views of a local array.
  const auto self_similarity = [] HMR_FN(hmr::Span<long> row) {
    long sum = 0;
    for (const long a : row) {
      for (const long b : row) sum += a ^ b;
    }
    return sum;
  };
  const auto row_of = [] HMR_FN(long n, auto& emit) {
    long row[4];
    for (int i = 0; i < 4; ++i) row[i] = n * i;
    emit(hmr::Span<long>(row, n < 500 ? 4 : n % 4));
  };
  std::vector<long> expected;
  const auto keep = [&](hmr::Span<long> row) { expected.push_back(self_similarity(row)); };
  for (const long n : numbers) row_of(n, keep);
  const auto all = cx.parallelize(numbers);
  // CHECK: in order 1
  std::cout << "in order " << (all.flat_map<hmr::Span<long>>(row_of).map(self_similarity).collect() == expected) << "\n";

  // CHECK: primes 168 76127
  const auto primes = all.filter([] HMR_FN(long n) {
    for (long d = 2; d * d <= n; ++d) {
      if (n % d == 0) return false;
    }
    return n > 1;
  });
  const auto sums = primes.accumulate<long>(2, [] HMR_FN(long n, auto& acc) {
    acc.add(0, 1);
    long copy = 0;
    while (copy < n) ++copy;
    for (int i = 0; i < 1; ++i) acc.add(1, copy);
  });
  std::cout << "primes " << sums[0] << " " << sums[1] << "\n";

  // CHECK: bits 4952
  std::vector<std::pair<int, long>> pairs(numbers.size());
  for (const long n : numbers) pairs[n].second = n;
  const auto bits = cx.parallelize(pairs).map_values([] HMR_FN(long n) {
    long count = 0;
    for (; n != 0; n >>= 1) count += n & 1;
    return count;
  });
  std::cout << "bits " << bits.aggregate_by_key(0L, hmr::plus, hmr::plus).collect()[0].second << "\n";

  // A failure is that of its own record, within the loop or after it.
  const auto text = std::string(argv[0]) + ".txt";
  all.write_lines(text);
  const auto lines = cx.read_lines(text).map([](hmr::Str line) { return *hmr::parse<long>(line); });
  const auto report = [](const auto& failing) {
    try {
      failing.count();
    } catch (const hmr::Error& error) {
      std::cout << error.what() << "\n";
    }
  };
  // CHECK: txt:71: assertion failed: n + i != 72 (in the lambda at {{.*}}forms.cpp:[[#@LINE+1]])
  report(lines.filter([] HMR_FN([[maybe_unused]] long n) {
    for (long i = 0; i < 3; ++i) assert(n + i != 72);
    return true;
  }));
  // CHECK: txt:46: too late
  report(lines.flat_map<long>([] HMR_FN(long n, auto& emit) {
    long sum = 0;
    for (long i = 0; i < 3; ++i) sum += n;
    hmr::Text<4> stop;
    if (sum == 135) hmr::fail("too late");
    emit(sum + stop.size());
  }));
  expect_same(cx, numbers, [] HMR_FN(long n) {
    float x = n;
    if (n % 3 == 0) {
      while (x > 1) x = std::floor(x / 2);
    } else
      for (int i = 0; i < 3; ++i) x = std::clamp(std::abs(x - 9), 2.0F, 700.0F);
    return x;
  });
}
