// A textbook search for the nearest centre takes the quick way, and gives the same bits.
// RUN: rm -rf %t.generated && hmrc --gpu=none --vectorize=always --emit-dir %t.generated %s
// RUN: cat %t.generated/* | grep -c 'list_centres[(]' | FileCheck %s --check-prefix=FOUND
// FOUND: {{^}}7{{$}}
// RUN: hmrc --gpu=none --vectorize=always -Wall -Wextra -Werror %s -o %t
// RUN: env HMR_THREADS=2 %t
// RUN: env HMR_CPU_VARIANT=baseline %t
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "Inputs/same.hpp"

using Row = hmr::Span<float>;

namespace {

constexpr int kWidth = 6;

std::pair<int, float> closest(Row point, const std::vector<std::vector<float>>& centres) {
  std::pair<int, float> best(-1, INFINITY);
  int index = 0;
  for (const auto& centre : centres) {
    float sum = 0;
    for (std::size_t i = 0; i < point.size(); ++i) sum += std::pow(point[i] - centre.at(i), 2);
    if (sum < best.second) best = {index, sum};
    ++index;
  }
  return best;
}

// `centre(c, axis)` is a coordinate, and `place(c, axis)` the position in the point that it is for.
template <class Real, class Centre, class Place>
double search(Row point, int count, int width, Real least, Centre centre, Place place) {
  long best = -1;
  for (int c = 0; c < count; ++c) {
    Real sum = 0;
    for (int axis = 0; axis < width; ++axis) {
      const auto gap = centre(c, axis) - point[place(c, axis)];
      sum += gap * gap;
    }
    if (least >= sum) {
      best = 100 - c;
      least = sum;
    }
  }
  return static_cast<double>(best) * 1000 + least;
}

// NOLINTBEGIN(readability-use-std-min-max): these are the forms that hmrc is to recognize
// NOLINTNEXTLINE(readability-function-cognitive-complexity): its lambdas are separate cases
void check(const hmr::Context& cx, const std::vector<float>& flat, const std::vector<float>& c) {
  std::vector<Row> rows;
  for (std::size_t i = 0; i < flat.size(); i += kWidth) rows.emplace_back(&flat[i], kWidth);
  const int count = static_cast<int>(c.size()) / kWidth;
  std::vector<std::vector<float>> centres;
  for (auto first = c.begin(); first != c.end(); first += kWidth) centres.emplace_back(first, first + kWidth);
  expect_same(cx, rows, [&] HMR_FN(Row point) { return closest(point, centres); });

  // A limit that few centres are within, a part of the row, and parts that differ between centres.
  for (const float limit : {1e30F, 2.0F, 0.0F}) {
    for (const int step : {0, 1}) {
      expect_same(cx, rows, [&] HMR_FN(Row point) {
        return search(point, count, 4, limit, [&](int k, int axis) { return c[k * kWidth + axis]; }, [&](int k, int axis) { return axis + 1 + k % 2 * step; });
      });
    }
  }
  // Sums in double, of centres that are floats and of centres that are not.
  for (const double scale : {1.0, 1.0000001}) {
    expect_same(cx, rows, [&] HMR_FN(Row point) {
      return search(point, count, kWidth, HUGE_VAL, [&](int k, int axis) { return c[k * kWidth + axis] * scale; }, [](int /*k*/, int axis) { return axis; });
    });
  }
  // The limit differs between records.
  expect_same(cx, rows, [&] HMR_FN(Row point) {
    return search(point, count, kWidth, 3 + point[0], [&](int k, int axis) { return c[k * kWidth + axis]; }, [](int /*k*/, int axis) { return axis; });
  });
  // Two factors that look alike, and with a shift are not.
  for (const int shift : {0, 1}) {
    expect_same(cx, rows, [&] HMR_FN(Row point) {
      float least = INFINITY;
      for (int k = 0; k + shift < count; ++k) {
        float sum = 0;
        for (int i = 0; i < kWidth; ++i) sum += (point[i] - c[k * kWidth + i]) * (point[i] - c[(k + shift) * kWidth + i]);
        if (sum < least) least = sum;
      }
      return least;
    });
  }
  // Some centres are passed over after their axes, and others have fewer.
  for (const int cut : {0, 1, 2}) {
    expect_same(cx, rows, [&] HMR_FN(Row point) {
      float least = INFINITY;
      int best = 0;
      for (int k = 0; k < count; ++k) {
        float sum = 0;
        for (int i = 0; i < kWidth - (k == 20 ? cut : 0); ++i) sum += (point[i] - c[k * kWidth + i]) * (point[i] - c[k * kWidth + i]);
        if (sum < least) least = sum, best = k;
      }
      return best;
    });
  }
  // The farthest centre is no such search, and nor is one whose counter is used afterwards.
  expect_same(cx, rows, [&] HMR_FN(Row point) {
    float most = 0;
    for (int k = 0; k < count; ++k) {
      float sum = 0;
      for (int i = 0; i < kWidth; ++i) sum += (point[i] - c[k * kWidth + i]) * (point[i] - c[k * kWidth + i]);
      if (sum > most) most = sum;
    }
    return most;
  });
  expect_same(cx, rows, [&] HMR_FN(Row point) {
    const auto [best, least] = closest(point, centres);
    float second = INFINITY;
    int k = 0;
    for (; k < count; ++k) {
      float sum = 0;
      for (int i = 0; i < kWidth; ++i) sum += (point[i] - c[k * kWidth + i]) * (point[i] - c[k * kWidth + i]);
      if (sum < second) second = sum;
    }
    return least + second + static_cast<float>(best + k);
  });
}

// NOLINTEND(readability-use-std-min-max)

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::mt19937 random(1);
  std::vector<float> flat(1003 * std::size_t{kWidth});
  for (float& x : flat) x = std::normal_distribution<float>()(random);
  const auto check_with = [&](long count) { check(cx, flat, {flat.begin(), flat.begin() + count * kWidth}); };
  check_with(37);
  check_with(3);
  flat[500] = NAN;
  flat[900] = 1e30F;
  check_with(37);
  for (float& x : flat) x = std::round(x);  // for ties
  check_with(37);
  check_with(100);  // now a centre is not a number
}
