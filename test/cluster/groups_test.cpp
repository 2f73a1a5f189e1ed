// The operators that bring equal keys together, against serial models.
#include <gmock/gmock.h>

#include <map>
#include <optional>
#include <set>
#include <string>

#include "support/devices.hpp"
#include "support/pairs.hpp"

namespace hmr::test {
namespace {

using testing::HasSubstr;
using Longs = std::vector<long>;

std::map<long, Longs> groups_of(const Pairs& pairs) {
  std::map<long, Longs> groups;
  for (const auto& [key, value] : pairs) groups[key].push_back(value);
  return groups;
}

// It depends on the order.
template <class Values>
long digest_of(const Values& values) {
  long digest = 0;
  for (const long value : values) digest = (digest * 31 + value + 1) % 1'000'003;
  return digest;
}

TEST(Groups, KeepTheDatasetsOrderOrTakeTheOneGiven) {
  on_pair_inputs([](const Context& cx, const Pairs& pairs) {
    Pairs as_they_come;
    Pairs by_remainder;
    for (auto [key, values] : groups_of(pairs)) {
      as_they_come.emplace_back(key, digest_of(values));
      std::ranges::stable_sort(values, {}, [](long value) { return -(value % 10); });
      by_remainder.emplace_back(key, digest_of(values));
    }
    const auto data = cx.parallelize(pairs);
    const auto digest = [] HMR_FN(long key, auto& values) {
      return std::pair(key, digest_of(values));
    };
    EXPECT_EQ(in_any_order(data.map_groups(digest)), as_they_come);
    EXPECT_EQ(
        in_any_order(data.map_groups([] HMR_FN(long value) { return -(value % 10); }, digest)),
        by_remainder);
  });
}

TEST(Groups, AReferenceToANumberOutlivesItsIterator) {
  on_cluster_of(1, {}, [](const Context& cx) {
    const auto first_and_greatest = [](long /*key*/, auto& values) {
      auto at = values.begin();
      const long& first = *at;
      const long& second = *++at;
      return std::pair(first, std::max(second, *std::max_element(at, values.end())));
    };
    EXPECT_EQ(
        in_any_order(cx.parallelize(Pairs{{0, 4}, {0, 9}, {0, 5}}).map_groups(first_and_greatest)),
        (Pairs{{4, 9}}));
  });
}

TEST(Groups, AreCountedAggregatedAndMadeDistinct) {
  on_pair_inputs([](const Context& cx, const Pairs& pairs) {
    using Extent = std::pair<int, double>;  // the least value, and half the sum
    Longs keys;
    Pairs counts;
    std::vector<std::pair<long, Extent>> extents;
    for (const auto& [key, values] : groups_of(pairs)) {
      keys.push_back(key);
      counts.emplace_back(key, values.size());
      extents.emplace_back(
          key, Extent(values.front(), std::reduce(values.begin(), values.end(), 0.0) / 2));
    }
    const auto data = cx.parallelize(pairs);
    EXPECT_EQ(in_any_order(data.keys().distinct()), keys);
    EXPECT_EQ(in_any_order(data.count_by_key()), counts);
    EXPECT_EQ(in_any_order(data.aggregate_by_key(
                  Extent(INT32_MAX, 0),
                  [] HMR_FN(Extent so_far, long value) {
                    return Extent(std::min(so_far.first, static_cast<int>(value)),
                                  so_far.second + static_cast<double>(value) / 2);
                  },
                  [] HMR_FN(Extent a, Extent b) {
                    return Extent(std::min(a.first, b.first), a.second + b.second);
                  })),
              extents);
  });
}

// It has keys of its own, keys of `left`, and some of both more than once.
Pairs partner_of(const Pairs& left) {
  Pairs right = random_pairs(left.size() == 2 ? 0 : 40, 60, 0);
  for (std::size_t i = 0; i < left.size(); i += 1300) right.emplace_back(left[i].first, -1 - i);
  return right;
}

TEST(Groups, CogroupHasTheKeysOfEitherSide) {
  on_pair_inputs([](const Context& cx, const Pairs& left) {
    const Pairs right = partner_of(left);
    std::map<long, std::pair<Longs, Longs>> both;
    for (const auto& [key, value] : left) both[key].first.push_back(value);
    for (const auto& [key, value] : right) both[key].second.push_back(value);
    const std::vector<std::pair<long, std::pair<Longs, Longs>>> expected(both.begin(), both.end());
    EXPECT_EQ(in_any_order(cx.parallelize(left).cogroup(cx.parallelize(right))), expected);
  });
}

struct JoinModel {
  using Maybe = std::optional<long>;

  JoinModel(const Pairs& left_pairs, const Pairs& right_pairs) {
    const auto lefts = groups_of(left_pairs);
    auto rights = groups_of(right_pairs);
    for (const auto& [key, value] : left_pairs) {
      (rights[key].empty() ? anti : semi).emplace_back(key, value);
      for (const long other : rights[key]) inner.push_back({key, {value, other}});
    }
    left.assign(inner.begin(), inner.end());
    for (const auto& [key, value] : anti) left.push_back({key, {value, std::nullopt}});
    full.assign(left.begin(), left.end());
    for (const auto& [key, value] : right_pairs) {
      if (!lefts.contains(key)) full.push_back({key, {std::nullopt, value}});
    }
  }

  std::vector<std::pair<long, std::pair<long, long>>> inner;
  std::vector<std::pair<long, std::pair<long, Maybe>>> left;
  std::vector<std::pair<long, std::pair<Maybe, Maybe>>> full;
  Pairs semi;
  Pairs anti;
};

void expect_joins(const Context& cx, const Pairs& left, const Pairs& right, JoinMethod method) {
  const JoinModel model(left, right);
  const auto a = cx.parallelize(left).with({.join = method});
  const auto b = cx.parallelize(right);
  EXPECT_EQ(in_any_order(a.join(b)), sorted(model.inner));
  EXPECT_EQ(in_any_order(a.left_join(b)), sorted(model.left));
  EXPECT_EQ(in_any_order(a.full_join(b)), sorted(model.full));
  EXPECT_EQ(in_any_order(a.semi_join(b)), sorted(model.semi));
  EXPECT_EQ(in_any_order(a.anti_join(b)), sorted(model.anti));
}

TEST(Joins, AgreeWithNestedLoopsByEveryMethodAndFromEitherSide) {
  on_pair_inputs([](const Context& cx, const Pairs& large) {
    for (const JoinMethod method :
         {JoinMethod::kHashed, JoinMethod::kBroadcast, JoinMethod::kAuto}) {
      expect_joins(cx, large, partner_of(large), method);
      expect_joins(cx, partner_of(large), large, method);
    }
  });
}

TEST(Joins, LookUpASideWhoseKeysAreUnique) {
  on_pair_inputs([](const Context& cx, const Pairs& large) {
    Pairs unique;
    for (long key = -300; key < 300; key += 2) unique.emplace_back(key, key * key);
    expect_joins(cx, large, unique, JoinMethod::kBroadcast);
    expect_joins(cx, unique, large, JoinMethod::kBroadcast);
    const auto inner = sorted(JoinModel(large, unique).inner);
    const auto matches = cx.parallelize(large).join(cx.parallelize(unique));
    EXPECT_EQ(in_any_order(matches.cache()), inner);
    EXPECT_EQ(matches.zip(matches).count(), inner.size());
  });
}

TEST(Joins, OneRankLooksUpALargeSideWhereItLies) {
  on_cluster_of(1, {{.devices = Devices::kCpu}}, [](const Context& cx) {
    constexpr long kKeys = 1'100'000;
    const auto pairs = [&](long count) {
      return cx.range(0, count).map([](long i) { return std::pair(i % kKeys, i); }).cache();
    };
    const auto many = pairs(kKeys + 50'000);
    const auto unique = pairs(kKeys);
    EXPECT_EQ(many.count() + unique.count(), 2 * kKeys + 50'000);
    EXPECT_THAT(many.join(unique).explanation(),
                testing::ContainsRegex("Broadcast +the right side"));
    const auto gap = [](const auto& match) { return match.second.first - match.second.second; };
    EXPECT_EQ(many.join(unique).map(gap).sum(), 50'000 * kKeys);
    EXPECT_EQ(many.join(pairs(kKeys + 1)).count(), kKeys + 50'002);
  });
}

TEST(Joins, AHotKeyIsSpreadOverTheRanks) {
  on_clusters({}, [](const Context& cx) {
    const auto hot =
        cx.parallelize(random_pairs(20'000, 1, 100)).with({.join = JoinMethod::kHashed});
    const auto held =
        hot.join(cx.parallelize(Pairs{{7, 0}}))
            .cache()
            .accumulate<long>(cx.size(), [&](const auto&, auto& acc) { acc.add(cx.rank(), 1); });
    EXPECT_EQ(std::reduce(held.begin(), held.end()), 20'000);
    EXPECT_LE(std::ranges::max(held), 20'000 / cx.size() * 5 / 4);
  });
}

TEST(Joins, ThePlanCopiesASideOnlyIfItIsSmall) {
  on_cluster_of(3, {}, [](const Context& cx) {
    const auto large = cx.parallelize(random_pairs(5000, 100, 0));
    EXPECT_THAT(large.join(cx.parallelize(Pairs{{1, 2}})).explanation(), HasSubstr("Broadcast"));
    EXPECT_THAT(large.join(large).explanation(), Not(HasSubstr("Broadcast")));
  });
}

// The large side has more bytes than the budget, so storing it anywhere would spill.
TEST(Joins, AChainWithSmallSidesStoresNothingOfItsLargeSide) {
  static constexpr long kCount = 1'500'000;
  const auto spilled = [](const char* disabled) {
    const std::string folder = make_folder();
    const Config config{.devices = Devices::kCpu,
                        .threads = 1,
                        .stats = folder + "/stats.json",
                        .disabled_passes = disabled,
                        .memory = 16 << 20};
    on_cluster_of(2, {config}, [](const Context& cx) {
      const auto twice = cx.parallelize(Pairs{{0, 1}, {0, 2}, {1, 4}, {1, 8}});
      const auto names = cx.parallelize(std::vector<std::pair<Str, long>>{{"odd", 0}});
      const auto sum = cx.range(0, kCount)
                           .map([](long i) { return std::pair(i % 3, i); })
                           .left_join(twice)
                           .map([](const auto& match) {
                             return std::pair(Str(match.second.first % 2 == 0 ? "even" : "odd"),
                                              match.second.first);
                           })
                           .anti_join(names)
                           .values()
                           .sum();
      long expected = 0;
      for (long i = 0; i < kCount; i += 2) expected += i % 3 == 2 ? i : 2 * i;
      EXPECT_EQ(sum, expected);
    });
    const Summary summary(read_file(folder + "/stats.json"));
    std::filesystem::remove_all(folder);
    return summary["spilled_bytes"];
  };
  EXPECT_EQ(spilled(""), 0);
  EXPECT_GT(spilled("fusion"), 0);
}

TEST(Groups, KeysAndValuesMayBeOfAnyType) {
  using Key = std::pair<std::string, std::optional<double>>;
  using Texts = std::vector<std::string>;
  const std::string long_text(100, 'k');
  const std::vector<std::pair<Key, Texts>> left{{{long_text + "a", 0.0}, {"x", ""}},
                                                {{long_text + "b", 0.0}, {}},
                                                {{long_text + "a", -0.0}, {"y"}},
                                                {{"", std::nullopt}, {"z"}}};
  const std::vector<std::pair<Key, std::string>> right{{{long_text + "a", -0.0}, "found"}};
  on_clusters([&](const Context& cx) {
    EXPECT_EQ(in_any_order(cx.parallelize(left).group_by_key().values()),
              (std::vector<std::vector<Texts>>{{{}}, {{"x", ""}, {"y"}}, {{"z"}}}));
    EXPECT_EQ(in_any_order(cx.parallelize(left).left_join(cx.parallelize(right)).values()),
              (std::vector<std::pair<Texts, std::optional<std::string>>>{
                  {{}, {}}, {{"x", ""}, "found"}, {{"y"}, "found"}, {{"z"}, {}}}));
  });
}

TEST(Groups, ADatasetThatBothSidesComeFromIsReducedOnce) {
  on_clusters({}, [](const Context& cx) {
    const Counter calls(cx);
    const auto sums = cx.range(0, 100)
                          .map([=](long i) {
                            ++calls;
                            return std::pair(i % 10, i);
                          })
                          .reduce_by_key(plus);
    EXPECT_EQ(sums.join(sums).count(), 10);
    EXPECT_EQ(calls.value(), 100);
  });
}

}  // namespace
}  // namespace hmr::test
