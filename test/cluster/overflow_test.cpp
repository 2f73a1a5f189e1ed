// HMR's own integer arithmetic is exact or fails, on whichever device runs it.
#include <gmock/gmock.h>

#include <chrono>
#include <climits>

#include "support/pairs.hpp"

namespace hmr::test {
namespace {

const auto kOverflows = testing::HasSubstr("overflows");

// The terms, with enough zeros between them that different lanes, tasks and ranks get them.
template <class T>
Dataset<T> spread(const Context& cx, std::initializer_list<T> terms, std::size_t gap) {
  std::vector<T> all;
  for (const T term : terms) {
    all.push_back(term);
    all.resize(all.size() + gap);
  }
  return cx.parallelize(all);
}

void with_gaps(const std::function<void(const Context&, std::size_t)>& body) {
  on_clusters({}, [&](const Context& cx) {
    for (const std::size_t gap : {0, 700}) body(cx, gap);
  });
}

TEST(Overflow, ASumIsExactOrFails) {
  with_gaps([](const Context& cx, std::size_t gap) {
    const auto sum = [&](std::initializer_list<long> terms) {
      return spread(cx, terms, gap).sum();
    };
    EXPECT_EQ(sum({LONG_MAX - 5, 5}), LONG_MAX);
    EXPECT_EQ(sum({LONG_MIN + 5, -2, -3}), LONG_MIN);
    EXPECT_EQ(sum({-(1L << 40) - 1, 0xffffffffL, 0xffffffffL}), 2 * 0xffffffffL - (1L << 40) - 1);
    EXPECT_THAT(error_of([&] { sum({LONG_MAX, 5}); }), kOverflows);
    EXPECT_THAT(error_of([&] { sum({LONG_MIN, -1}); }), kOverflows);
    EXPECT_THAT(error_of([&] { sum({1L << 62, 1L << 62, 1L << 62, 1L << 62}); }), kOverflows);
    EXPECT_EQ(spread(cx, {INT_MAX, INT_MAX}, gap).sum(), 2L * INT_MAX);
    EXPECT_EQ(spread(cx, {UINT64_MAX, std::uint64_t{3}}, gap).sum(), 2);
  });
}

TEST(Overflow, ASumOfDecimalsHas128Bits) {
  with_gaps([](const Context& cx, std::size_t gap) {
    const auto most = Decimal<2>::from_units(LONG_MAX);
    EXPECT_EQ(spread(cx, {most, most, most, -most}, gap).sum(), WideDecimal<2>(most) * 2);
  });
}

TEST(Overflow, PlusIsExactOrFails) {
  with_gaps([](const Context& cx, std::size_t gap) {
    const auto by_key = [](const auto& numbers) {
      const auto pairs = numbers.key_by([] HMR_FN(auto) { return 1; });
      return pairs.reduce_by_key(plus).collect()[0].second;
    };
    const auto too_much = spread(cx, {2'000'000'000, 500'000'000}, gap);
    EXPECT_EQ(by_key(spread(cx, {2'000'000'000, 147'483'647}, gap)), INT_MAX);
    EXPECT_THAT(error_of([&] { by_key(too_much); }), kOverflows);
    EXPECT_THAT(error_of([&] { by_key(spread(cx, {UINT_MAX, 1U}, gap)); }), kOverflows);
    EXPECT_THAT(error_of([&] { too_much.reduce(0, plus); }), kOverflows);
    EXPECT_THAT(error_of([&] { too_much.prefix_sum().count(); }), kOverflows);
  });
  EXPECT_THAT(error_of([] { plus(short{30000}, short{30000}); }), kOverflows);
  EXPECT_THAT(error_of([] { plus(std::chrono::seconds::max(), std::chrono::seconds(1)); }),
              kOverflows);
}

TEST(Overflow, AccumulateIsExactOrFails) {
  with_gaps([](const Context& cx, std::size_t gap) {
    for (const std::size_t size : {1, 100'000}) {
      const auto total = [&](std::initializer_list<long> terms) {
        return spread(cx, terms, gap).accumulate<int>(size, [] HMR_FN(long term, auto& acc) {
          acc.add(0, term);
        })[0];
      };
      EXPECT_EQ(total({1'000'000'000, 1'000'000'000}), 2'000'000'000);
      EXPECT_THAT(error_of([&] { total({1'000'000'000, 1'000'000'000, 1'000'000'000}); }),
                  kOverflows);
      EXPECT_THAT(error_of([&] { total({1L << 32}); }), kOverflows);
    }
  });
}

TEST(Overflow, AWiderResultIsNotNarrowed) {
  with_gaps([](const Context& cx, std::size_t gap) {
    const auto add = [] HMR_FN(long a, long b) { return a + b; };
    const auto fits = spread(cx, {2'000'000'000, 7}, gap);
    const auto too_much = spread(cx, {2'000'000'000, 500'000'000}, gap);
    const auto by_key = [&](const Dataset<int>& numbers) {
      const auto pairs = numbers.key_by([] HMR_FN(int) { return 1; });
      return pairs.aggregate_by_key(0, add, add).collect()[0].second;
    };
    EXPECT_EQ(fits.reduce(0, add), 2'000'000'007);
    EXPECT_EQ(by_key(fits), 2'000'000'007);
    EXPECT_THAT(error_of([&] { too_much.reduce(0, add); }), kOverflows);
    EXPECT_THAT(error_of([&] { by_key(too_much); }), kOverflows);
  });
}

TEST(Overflow, ACounterIsExactOrFails) {
  with_gaps([](const Context& cx, std::size_t gap) {
    const Counter total(cx);
    const auto count = [&](std::initializer_list<long> terms) {
      spread(cx, terms, gap)
          .filter([total] HMR_FN(long term) { return total += term, true; })
          .count();
    };
    EXPECT_THAT(error_of([&] { count({LONG_MAX, 1}); }), kOverflows);
    const long before = total.value();
    count({-before, -7});
    EXPECT_EQ(total.value(), -7);
  });
}

TEST(Overflow, SumsOfProductsAndDatesAreExactOrFail) {
  const std::vector<std::uint8_t> bright(40'000, 255);
  const std::vector<std::uint8_t> dark(40'000, 0);
  EXPECT_EQ(dot(bright, dark), 0);
  EXPECT_THAT(error_of([&] { dot(bright, bright); }), kOverflows);
  EXPECT_THAT(error_of([&] { squared_distance(bright, dark); }), kOverflows);
  EXPECT_EQ(dot(std::array{-40'000, 2}, std::array{50'000, 3}), -1'999'999'994);
  EXPECT_THAT(error_of([] { dot(std::array{50'000}, std::array{50'000}); }), kOverflows);
  EXPECT_EQ(squared_distance(std::array{3U, 9U}, std::array{7U, 6U}), 25);
  EXPECT_THAT(error_of([] { squared_distance(std::array{INT_MIN}, std::array{INT_MAX}); }),
              kOverflows);
  EXPECT_THAT(error_of([] { Date() + (1L << 32); }), testing::HasSubstr("the year must be"));
}

}  // namespace
}  // namespace hmr::test
