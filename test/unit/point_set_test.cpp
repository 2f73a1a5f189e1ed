#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include <hmr/core/dot.hpp>
#include <hmr/core/point_set.hpp>
#include <hmr/cpu/lane_row.hpp>

#include "support/scratch.hpp"

namespace hmr::test {
namespace {

template <class T, class Draw>
void expect_textbook_answers(std::size_t size, std::size_t width, Draw draw) {
  std::vector<T> coordinates(size * width);
  std::ranges::generate(coordinates, draw);
  const PointSet<T> set(coordinates, width);
  for (int round = 0; round < 20; ++round) {
    std::vector<T> point(width);
    std::ranges::generate(point, draw);
    std::vector<T> expected(size);
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      const T gap = coordinates[i] - point[i % width];
      expected[i / width] += gap * gap;
    }
    std::vector<T> distances;
    set.for_each_distance(point, [&](std::size_t index, T distance) {
      EXPECT_EQ(index, distances.size());
      distances.push_back(distance);
    });
    ASSERT_EQ(distances, expected);
    ASSERT_EQ(set.nearest(point), std::ranges::min_element(expected) - expected.begin());
  }
}

TEST(PointSet, AgreesWithTheTextbookLoop) {
  std::mt19937 random(1);
  const auto tie_prone = [&] { return static_cast<float>(random() % 3); };
  const auto smooth = [&] { return std::normal_distribution<float>()(random); };
  const auto far_apart = [&] { return smooth() + (random() % 2 == 0 ? 1e6F : 0); };
  for (const std::size_t size : {1, 7, 8, 9, 25, 32, 33, 100}) {
    for (const std::size_t width : {1, 2, 17, 64}) {
      expect_textbook_answers<float>(size, width, tie_prone);
      expect_textbook_answers<float>(size, width, smooth);
      expect_textbook_answers<float>(size, width, far_apart);
      expect_textbook_answers<double>(size, width, smooth);
    }
  }
}

// Returns the share of the points that the screen is sure of.
template <class T, class Draw>
double expect_sound_screen(std::size_t size, std::size_t width, Draw draw) {
  using Screen = detail::NearestScreen<T>;
  std::vector<T> coordinates(size * width);
  std::ranges::generate(coordinates, draw);
  const PointSet<T> set(coordinates, width);
  std::vector<detail::Lanes<T>> axes(width);
  std::vector<T> point(width);
  double sure = 0;
  for (const CpuVariant variant : {CpuVariant::kBaseline, CpuVariant::kAvx2, CpuVariant::kAvx512}) {
    for (auto& axis : axes) std::ranges::generate(axis.values, draw);
    std::array<std::uint64_t, Screen::kLanes> found{};
    set.hmr_screen().find(axes[0].values, found.data(), HUGE_VALF, variant);
    const auto settled = detail::nearest_in_lanes(set, axes.data());
    for (int lane = 0; lane < Screen::kLanes; ++lane) {
      for (std::size_t axis = 0; axis < width; ++axis) point[axis] = axes[axis][lane];
      EXPECT_EQ(settled[lane], set.nearest(point));
      EXPECT_THAT(found[lane], testing::AnyOf(set.nearest(point), Screen::kUnsure));
      sure += found[lane] != Screen::kUnsure ? 1 : 0;
    }
  }
  return sure / (3 * Screen::kLanes);
}

TEST(PointSet, TheScreenAnswersOnlyWhereTheDefinitionAgrees) {
  std::mt19937 random(2);
  const auto smooth = [&] { return std::normal_distribution<float>()(random); };
  const auto scaled = [&](float factor) { return [&, factor] { return smooth() * factor; }; };
  for (const std::size_t size : {1, 2, 9, 40}) {
    for (const std::size_t width : {1, 3, 16, 70}) {
      EXPECT_GT(expect_sound_screen<float>(size, width, [&] { return smooth() + 1000; }), 0.8);
      EXPECT_GT(expect_sound_screen<double>(size, width, smooth), 0.9);
      expect_sound_screen<float>(
          size, width, [&] { return static_cast<float>(random() % 3) + smooth() * 1e-7F; });
      expect_sound_screen<float>(size, width,
                                 [&] { return smooth() + (random() % 2 == 0 ? 1e6F : 0); });
      expect_sound_screen<float>(size, width, [&] { return random() % 99 == 0 ? NAN : smooth(); });
      for (const float factor : {1e-23F, 1e-20F, 3e18F, 1e30F})
        expect_sound_screen<float>(size, width, scaled(factor));
    }
  }
}

TEST(Rows, DotAndDistanceTakeEveryElementOnce) {
  std::vector<float> a;
  std::vector<double> b;
  double product = 0;
  double distance = 0;
  for (int i = 0; i < 70; ++i) {
    EXPECT_EQ(hmr::dot(a, b), product);
    EXPECT_EQ(hmr::squared_distance(Span(a), a), 0);
    EXPECT_EQ(hmr::squared_distance(a, b), distance);
    a.push_back(static_cast<float>(i + 1));
    b.push_back(i * i % 17);
    product += a.back() * b.back();
    distance += (a.back() - b.back()) * (a.back() - b.back());
  }
  EXPECT_THAT(error_of([&] { hmr::dot(a, std::array{1.0}); }),
              testing::HasSubstr("differ in width"));
}

TEST(PointSet, APointThatIsNowhereStillGetsAnIndex) {
  const PointSet<float> set(std::vector{1, 2, 3}, 1);
  EXPECT_EQ(set.nearest(std::array{NAN}), 0);
  EXPECT_EQ(set.nearest(std::array{INFINITY}), 0);
}

TEST(PointSet, RefusesWidthsThatDoNotFit) {
  const std::vector<float> three{1, 2, 3};
  EXPECT_THAT(error_of([&] { PointSet<float>(three, 2); }), testing::HasSubstr("whole points"));
  EXPECT_THAT(error_of([&] { std::ignore = PointSet<float>(three, 1).nearest(three); }),
              testing::HasSubstr("another width"));
}

}  // namespace
}  // namespace hmr::test
