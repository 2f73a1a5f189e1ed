// Seeded values of each kind of record must come back equal, from a shuffle, a sort, a cache and a
// collect. The values follow --gtest_random_seed.
#include <gtest/gtest.h>

#include <algorithm>

#include "serialized_types.hpp"
#include "support/cluster.hpp"

namespace hmr::test {
namespace {

using namespace types;

constexpr long kValues = 60;

template <class T>
T value_number(long number) {
  return Random(GTEST_FLAG_GET(random_seed) * kValues + number).draw<T>();
}

// Plain lambdas, which are compiled once and not for each device.
template <class T>
void expect_values_survive() {
  on_clusters([](const Context& cx) {
    const auto sorted =
        cx.range(0, 3 * kValues)
            .map([](long i) { return std::pair(i % kValues, value_number<T>(i % kValues)); })
            .reduce_by_key([](const T& kept, const T& /*same*/) { return detail::copy_of(kept); })
            .sort_by_key()
            .cache();
    const auto back = sorted.collect();
    ASSERT_EQ(back.size(), kValues);
    for (long i = 0; i < kValues; ++i) EXPECT_TRUE(back[i].second == value_number<T>(i)) << i;
  });
}

template <class K>
auto counts_of_keys(const Context& cx) {
  return cx.range(0, 3 * kValues)
      .map([](long i) { return std::pair(value_number<K>(i % kValues), 1); })
      .reduce_by_key([](int a, int b) { return a + b; });
}

template <class K, class Equal = std::equal_to<>>
void expect_counts(const Collected<std::pair<K, int>>& counts, Equal equal = {}) {
  std::vector<K> keys;
  keys.reserve(kValues);
  for (long i = 0; i < kValues; ++i) keys.push_back(value_number<K>(i));
  long total = 0;
  for (const auto& counted : counts) {
    const auto is_it = [&](const K& key) { return equal(key, counted.first); };
    EXPECT_EQ(counted.second, 3 * std::ranges::count_if(keys, is_it));
    total += counted.second;
  }
  EXPECT_EQ(total, 3 * kValues);
}

TEST(Serialization, BasesOfEveryKind) {
  expect_values_survive<std::pair<Mixed<int, std::vector<Str>, Numbers>, Labelled<int>>>();
}

TEST(Serialization, StandardContainers) { expect_values_survive<Containers>(); }
TEST(Serialization, RecursiveTypes) { expect_values_survive<Json>(); }
TEST(Serialization, TypesWithoutDefaultConstructors) { expect_values_survive<Team>(); }
TEST(Serialization, HookedTypes) { expect_values_survive<Hooks>(); }

TEST(Serialization, VariantsAsKeysAreInTheOrderOfTheirOwnLessThan) {
  on_clusters([](const Context& cx) {
    const auto counts = counts_of_keys<Choice>(cx).sort_by_key().collect();
    expect_counts(counts);
    EXPECT_TRUE(std::ranges::is_sorted(counts, std::less()));
  });
}

TEST(Serialization, AHookedKeyIsHashedByItsStandInAndSortedByItsOwnLessThan) {
  on_clusters([](const Context& cx) {
    const auto counts = counts_of_keys<Buffer<int>>(cx).sort_by_key().collect();
    expect_counts(counts, [](const auto& a, const auto& b) { return a.values() == b.values(); });
    EXPECT_TRUE(std::ranges::is_sorted(counts, {}, [](auto& c) { return c.first.values()[0]; }));
  });
}

TEST(Serialization, UnorderedKeysAreEqualInAnyOrder) {
  using Set = std::unordered_set<long>;
  on_clusters([](const Context& cx) {
    const auto shuffled = [](long i) {
      Set set(i % 7 * 10);
      for (long k = 0; k < 9; ++k) set.insert(i % 3 + (i + k) % 9);
      return std::pair(set, 1);
    };
    const auto counts =
        cx.range(0, 90).map(shuffled).reduce_by_key(std::plus()).sort_by_key().collect();
    ASSERT_EQ(counts.size(), 3);
    for (long i = 0; i < 3; ++i) EXPECT_EQ(counts[i], std::pair(shuffled(i).first, 30));
  });
}

TEST(Serialization, ReduceTakesAHookedValueThatCannotBeCopied) {
  on_clusters([](const Context& cx) {
    const auto one = [](long i) { return Buffer<long>(std::array{i}); };
    const auto add = [&](const auto& a, const auto& b) {
      return one(a.values()[0] + b.values()[0]);
    };
    EXPECT_EQ(cx.range(0, 100).map(one).reduce(one(0), add).values()[0], 4950);
  });
}

struct Point {
  long x;
  long y;
};

struct Visit : Point, Labelled<int> {
  long day = 0;
  bool operator==(const Visit& other) const {
    return x == other.x && y == other.y && day == other.day;
  }
};

TEST(Serialization, AnOwnEqualityMayCompareOneBaseAndIgnoreAnother) {
  on_clusters([](const Context& cx) {
    const auto visit = [](long i) {
      return std::pair(Visit{{i % 2, i % 3}, value_number<Labelled<int>>(i), i % 5}, 1);
    };
    EXPECT_EQ(cx.range(0, 300).map(visit).reduce_by_key(std::plus()).count(), 30);
  });
}

TEST(Serialization, RecordsThatOwnAllTheirBytesConvertToAVector) {
  static_assert(std::is_convertible_v<Collected<std::vector<std::string>>,
                                      std::vector<std::vector<std::string>>>);
  static_assert(!std::is_convertible_v<Collected<std::vector<Str>>, std::vector<std::vector<Str>>>);
  const Context cx;
  const std::vector<Team> teams = cx.parallelize(std::vector{value_number<Team>(1)}).collect();
  EXPECT_TRUE(teams == std::vector{value_number<Team>(1)});
}

}  // namespace
}  // namespace hmr::test
