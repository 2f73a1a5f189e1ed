// Sorts, groups, joins and the operators by position on GPUs. Each must give the CPU's rows in the
// CPU's order. The cluster tests compare those with serial models.
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <limits>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <vector>

#include "support/devices.hpp"
#include "support/draw.hpp"
#include "support/pairs.hpp"

namespace hmr::test {
namespace {

using testing::HasSubstr;

// The values are the positions, so they show the order of the keys.
template <class K>
using Numbered = std::vector<std::pair<K, long>>;

template <class K>
Numbered<K> numbered(const std::vector<K>& keys, std::size_t count, std::uint64_t seed) {
  Random random(seed);
  Numbered<K> pairs;
  for (std::size_t i = 0; i < count; ++i) pairs.emplace_back(keys[random.below(keys.size())], i);
  return pairs;
}

template <class K>
std::vector<K> drawn_keys() {
  Random random(1);
  std::vector<K> keys(60);
  for (K& key : keys) key = random.draw<K>();
  return keys;
}

template <class Pairs>
auto values_of(const Pairs& pairs) {
  std::vector<typename Pairs::value_type::second_type> values;
  for (const auto& pair : pairs.collect()) values.push_back(pair.second);
  return values;
}

// The order of a hashed join's rows depends on its buckets, so those are sorted.
template <class K>
void expect_same_for_keys(const std::vector<K>& keys) {
  const Numbered<K> many = numbered(keys, 700, 2);
  const Numbered<K> few = numbered(keys, 50, 3);
  const auto job = [&](const Context& cx) {
    const auto pairs = cx.parallelize(many);
    const auto others = cx.parallelize(few);
    const auto hashed = pairs.with({.join = JoinMethod::kHashed});
    return std::tuple(values_of(pairs.sort_by_key()), values_of(pairs.group_by_key()),
                      sorted(values_of(hashed.join(others))));
  };
  expect_same_in({{Devices::kGpu}, {Devices::kHybrid, 2, kTiny}}, job, UINT64_MAX);
}

struct Shipment {
  Date day;
  std::optional<Str> note;
  Decimal<2> price;
};

TEST(GpuOperators, KeysOfEveryFormAreHashedAndOrderedAsOnACpu) {
  using Limits = std::numeric_limits<double>;
  expect_same_for_keys<double>({0.0, -0.0, Limits::quiet_NaN(), -Limits::quiet_NaN(), 1.5, -1.5,
                                Limits::infinity(), -Limits::infinity(), Limits::denorm_min()});
  expect_same_for_keys<long>({INT64_MIN, INT64_MAX, -1, 0, 1, 1L << 32, 1L << 33});
  expect_same_for_keys<Str>({"", "a", Str("a\0", 2), "ab", "\xc3\xa4", "sixteen bytes ..",
                             "sixteen bytes ..a", "sixteen bytes ..b", "fifteen bytes ."});
  expect_same_for_keys(drawn_keys<std::tuple<char, float, std::uint16_t>>());
  expect_same_for_keys(drawn_keys<std::pair<std::array<short, 2>, std::vector<int>>>());
  using Wide = WideDecimal<2>;
  const Wide huge = Wide::from_units(detail::Int128{1} << 70);
  expect_same_for_keys<Descending<std::pair<Wide, Descending<bool>>>>({{{huge, {true}}},
                                                                       {{huge, {false}}},
                                                                       {{-huge, {true}}},
                                                                       {{Wide(-1), {true}}},
                                                                       {{Wide(1), {}}}});
  expect_same_for_keys<Shipment>({{Date(1969, 1, 1), "a", 1},
                                  {Date(1969, 1, 1), "", 1},
                                  {Date(1969, 1, 1), {}, 1},
                                  {Date(1969, 1, 1), {}, -1},
                                  {Date(2000, 1, 1), {}, 0}});
}

// CUB sorts more than a few thousand rows in other kernels.
TEST(GpuOperators, LargeSortsAreStable) {
  static constexpr long kRows = 12'000;
  expect_same_on_a_gpu([](const Context& cx) {
    const auto pairs =
        cx.range(0, kRows)
            .map([] HMR_FN(long i) {
              return std::pair(static_cast<int>(i * 7919 % 1009), i * 104'729 % 50'021);
            })
            .cache();
    using Pair = std::pair<int, long>;
    const auto text_of = [] HMR_FN(const Pair& pair) {
      return Str("a long text with many suffixes").substr(pair.first % 30);
    };
    return std::tuple(in_order(pairs.sort_by_key()), in_order(pairs.values().sort()),
                      in_order(pairs.sort_by([] HMR_FN(const Pair& p) { return 500 - p.first; })),
                      in_order(pairs.sort_by(text_of)), to_vector(pairs.top_k(7, text_of)));
  });
}

TEST(GpuOperators, ReadEverySourceWithNoLambdaBetween) {
  const std::string folder = make_folder();
  const std::vector<std::vector<float>> rows{{-2, 1}, {0.5, 3}, {-0.25, 0}, {7, -1}, {0.5, 2}};
  run_job({Devices::kCpu}, [&](const Context& cx) {
    const auto spans = cx.parallelize(rows).map([](const auto& row) { return Span<float>(row); });
    spans.write_npy(folder + "/rows.npy");
    cx.range(0, 50).write_csv(folder + "/numbers.csv");
  });
  const auto ends_of = [](const auto& records) {
    return std::pair(records.top_k(3), records.sort().collect());
  };
  expect_same_in(
      {{Devices::kGpu}},
      [&](const Context& cx) {
        return std::tuple(ends_of(cx.read_table<float>(folder + "/rows.npy")),
                          ends_of(cx.read_lines(folder + "/numbers.csv")),
                          ends_of(cx.range(-9, 40)));
      },
      UINT64_MAX);
  std::filesystem::remove_all(folder);
}

TEST(GpuOperators, LongTextsAreMovedWhole) {
  std::vector<std::pair<int, std::string>> pairs{{3, "short"}, {2, ""}, {1, ""}, {0, ""}};
  for (int i = 0; pairs[1].second.size() < 140'000; ++i) pairs[1].second += std::to_string(i);
  pairs[3].second = pairs[1].second.substr(7, 1 << 16);
  run_job({}, [&](const Context& cx) {
    EXPECT_TRUE(std::ranges::equal(cx.parallelize(pairs).sort_by_key().collect(),
                                   pairs | std::views::reverse));
  });
}

TEST(GpuOperators, ASortsKeyFunctionCountsEachRecordOnce) {
  for (const int ranks : {1, 2}) {
    run_job({.ranks = ranks}, [](const Context& cx) {
      const Counter calls(cx);
      const auto counted = [=] HMR_FN(long i) {
        ++calls;
        return -i;
      };
      EXPECT_EQ(cx.range(0, 1000).sort_by(counted).take(1)[0], 999);
      EXPECT_EQ(calls.value(), 1000);
    });
  }
}

template <class Left, class Right>
auto all_joins(const Left& left, const Right& right) {
  const auto flat = [](const auto& matches) {
    std::vector<std::tuple<long, std::optional<std::string>, std::optional<std::string>>> rows;
    for (const auto& [key, both] : matches.collect())
      rows.emplace_back(key, both.first, both.second);
    return rows;
  };
  return std::tuple(flat(left.join(right)), flat(left.left_join(right)),
                    flat(left.full_join(right)), in_order(left.semi_join(right)),
                    in_order(left.anti_join(right)));
}

// The keys are dense, or within 32 bits of each other, or neither. With the mask they all collide.
TEST(GpuOperators, JoinsInPlaceGiveTheOrderOfACpu) {
  const auto side = [](long count, long keys, long gap) {
    std::vector<std::pair<long, std::string>> pairs(count);
    for (long i = 0; i < count; ++i)
      pairs[i] = {(i * 7 % keys - keys / 3) * gap, std::to_string(i)};
    return pairs;
  };
  for (const long gap : {1L, 1000L, 1L << 40}) {
    for (const long keys : {90, 11}) {
      const auto job = [&](const Context& cx) {
        const auto large =
            cx.parallelize(side(600, 50, gap)).with({.join = JoinMethod::kBroadcast});
        const auto small =
            cx.parallelize(side(90, keys, gap)).with({.join = JoinMethod::kBroadcast});
        return std::pair(all_joins(large, small), all_joins(small, large));
      };
      expect_same_in({{Devices::kGpu}, {Devices::kHybrid}}, job, keys == 11 ? 1 : UINT64_MAX);
    }
  }
}

using Pair = std::pair<long, long>;
constexpr long kRows = 40'000;

// The job must give the CPU's sum, and copy less than a tenth of its cached input either way.
template <class Job>
void expect_to_stay_on_gpus(const char* name, const Job& job) {
  SCOPED_TRACE(name);
  const auto run = [&](const Context& cx) {
    const Dataset<Pair> pairs =
        cx.range(0, kRows).map([] HMR_FN(long i) { return Pair(i * 7919 % 20'011, i); }).cache();
    pairs.count();
    return job(pairs).sum();
  };
  long expected = 0;
  run_job({Devices::kCpu}, [&](const Context& cx) { expected = run(cx); });
  const Summary summary = run_job({}, [&](const Context& cx) { EXPECT_EQ(run(cx), expected); });
  EXPECT_LT(summary["device_to_host_bytes"], kRows * sizeof(Pair) / 10);
  EXPECT_LT(summary["host_to_device_bytes"], kRows * sizeof(Pair) / 10);
  EXPECT_EQ(summary["tasks_handed_to_cpu"], 0);
}

TEST(GpuOperators, RowsStayOnTheGpusBetweenOperators) {
  using Pairs = Dataset<Pair>;
  const auto weighed = [] HMR_FN(const std::pair<Pair, long>& each) {
    return each.first.second * (each.second % 97);
  };
  expect_to_stay_on_gpus("sort", [&](const Pairs& pairs) {
    return pairs.sort_by_key().zip_with_index().map(weighed);
  });
  for (const JoinMethod method : {JoinMethod::kAuto, JoinMethod::kHashed}) {
    expect_to_stay_on_gpus("join", [&](const Pairs& pairs) {
      return pairs.with({.join = method}).join(pairs).values().map([] HMR_FN(const Pair& both) {
        return both.first ^ both.second;
      });
    });
  }
  expect_to_stay_on_gpus("groups", [](const Pairs& pairs) {
    return pairs.map_groups([] HMR_FN(long key, auto& values) { return key * values.back(); });
  });
  expect_to_stay_on_gpus("distinct", [](const Pairs& pairs) {
    return pairs.union_with(pairs).sample(0.5).keys().distinct();
  });
  expect_to_stay_on_gpus("positions", [&](const Pairs& pairs) {
    const auto windows = pairs.values().prefix_sum().window(
        3, 1, [] HMR_FN(auto& sums) { return sums.back() - sums.front(); });
    return windows.zip(windows).map(
        [] HMR_FN(const Pair& both) { return both.first + both.second; });
  });
}

TEST(GpuOperators, AnyShortageOfMemoryLosesNothing) {
  const Pairs pairs = random_pairs(6000, 2500, 5);
  const auto job = [&](const Context& cx) {
    const auto data = cx.parallelize(pairs);
    const auto others = cx.parallelize(random_pairs(3000, 4000, 0));
    return std::tuple(in_order(data.sort_by_key()), in_order(data.group_by_key()),
                      in_any_order(data.full_join(others)));
  };
  std::optional<decltype(job(std::declval<const Context&>()))> expected;
  run_job({Devices::kCpu}, [&](const Context& cx) { expected = job(cx); });
  for (const std::size_t bytes : {1000, 30'000, 100'000, 400'000}) {
    const Summary summary = run_job({.tuning = {.gpu_bytes = bytes}, .split_bytes = 1000},
                                    [&](const Context& cx) { EXPECT_TRUE(job(cx) == expected); });
    if (bytes >= 100'000) {
      EXPECT_GT(summary["gpu_tasks"], summary["tasks_handed_to_cpu"]) << bytes;
    }
  }
}

struct Reversed {
  int number;
  bool operator<(const Reversed& other) const { return number > other.number; }
};

TEST(GpuOperators, ThePlanSaysWhereAnOperatorRunsAndWhy) {
  run_job({}, [](const Context& cx) {
    const auto numbers = cx.parallelize(std::vector{2, 1});
    EXPECT_THAT(numbers.sort().explanation(), testing::ContainsRegex("GPUReduce +sort at"));
    EXPECT_THAT(numbers.with({.reduce_devices = Devices::kCpu}).sort().explanation(),
                testing::ContainsRegex("CPUReduce +sort at"));
    EXPECT_THAT(numbers.sort_by([](int number) { return -number; }).explanation(),
                HasSubstr("the lambda that computes its keys has no kernel"));
    const auto reversed = cx.parallelize(std::vector<Reversed>{{1}, {2}}).sort();
    EXPECT_THAT(reversed.explanation(), HasSubstr("compared by code that only a CPU can run"));
    EXPECT_EQ(reversed.take(1)[0].number, 2);
  });
  const Summary summary = run_job({Devices::kAuto}, [](const Context& cx) {
    const auto sorted = cx.parallelize(std::vector{2, 1}).sort();
    EXPECT_THAT(sorted.explanation(), HasSubstr("no rates yet"));
    EXPECT_EQ(sorted.count(), 2);
    EXPECT_THAT(sorted.explanation(), HasSubstr("the CPUs alone need"));
  });
  EXPECT_EQ(summary["gpu_tasks"], 0);
}

TEST(GpuOperators, AJoinInPlaceLearnsItsRatesWhenItsResultIsStored) {
  run_job({Devices::kAuto}, [](const Context& cx) {
    const auto pairs = cx.parallelize(std::vector<std::pair<int, int>>{{1, 2}, {3, 4}});
    const auto join = [&] { return pairs.join(pairs).cache(); };
    const auto has_rates =
        testing::ContainsRegex("CPUReduce +join at[^\n]*\n +- devices: the CPUs");
    EXPECT_THAT(join().explanation(), testing::Not(has_rates));
    EXPECT_EQ(join().count(), 2);
    EXPECT_THAT(join().explanation(), has_rates);
  });
}

}  // namespace
}  // namespace hmr::test
