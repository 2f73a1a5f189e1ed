#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include <hmr/core/point_set.hpp>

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
