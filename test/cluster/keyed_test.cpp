#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <random>

#include "support/pairs.hpp"

namespace hmr::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr auto kAdd = [] HMR_FN(long a, long b) { return a + b; };

TEST(Keyed, ReduceByKeyAgreesWithAMap) {
  on_pair_inputs([](const Context& cx, const Pairs& pairs) {
    std::map<long, long> sums;
    for (const auto& [key, value] : pairs) sums[key] += value;
    EXPECT_EQ(to_vector(cx.parallelize(pairs).reduce_by_key(kAdd).sort_by_key().collect()),
              Pairs(sums.begin(), sums.end()));
  });
}

TEST(Keyed, SortIsStable) {
  on_clusters([](const Context& cx) {
    for (const Pairs& pairs : pair_inputs()) {
      Pairs sorted = pairs;
      std::ranges::stable_sort(sorted, {}, &Pairs::value_type::first);
      EXPECT_EQ(to_vector(cx.parallelize(pairs).sort_by_key().collect()), sorted);
    }
  });
}

TEST(Keyed, EqualKeysAreSortedByAllRanks) {
  on_clusters({}, [](const Context& cx) {
    const Pairs equal = random_pairs(20'000, 1, 100);
    const auto sorted = cx.parallelize(equal).sort_by_key().cache();
    EXPECT_EQ(to_vector(sorted.collect()), equal);
    const auto held =
        sorted.accumulate<long>(cx.size(), [&](const auto&, auto& acc) { acc.add(cx.rank(), 1); });
    EXPECT_LE(std::ranges::max(held), 20'000 / cx.size() * 5 / 4);
  });
}

TEST(Keyed, ATableThatOutgrowsTheCacheLosesNothing) {
  // A GPU's table outgrows its first size much sooner, and the emulator is slow.
  const char* devices = std::getenv("HMR_DEVICES");
  const long keys = devices != nullptr && std::string_view(devices) == "gpu" ? 10'000 : 200'000;
  on_clusters({}, [&](const Context& cx) {
    const auto sums = cx.range(0, 3 * keys)
                          .map([keys] HMR_FN(long i) { return std::pair(i % keys, i); })
                          .reduce_by_key(kAdd);
    const auto is_right = [&](const auto& sum) { return sum.second == 3 * (sum.first + keys); };
    EXPECT_EQ(sums.filter(is_right).count(), keys);
  });
}

// Around the length at which a key no longer fits the table's slot, with zeros and high bytes, and
// emitted from a buffer that is then overwritten.
TEST(Keyed, TextKeysAreCopiedAndComparedBytewise) {
  std::mt19937 random(1);
  std::vector<std::string> keys(4000);
  std::map<std::string, long> counts;
  for (std::string& key : keys) {
    key.assign(random() % 40, 'k');
    if (!key.empty()) key[random() % key.size()] = std::array{'\0', '\xff', 'a'}.at(random() % 3);
    ++counts[key];
  }
  on_clusters([&](const Context& cx) {
    const auto counted =
        cx.parallelize(keys)
            .flat_map<std::pair<Str, long>>([] HMR_FN(const std::string& key, auto& emit) {
              Text<40> copy(key);
              emit({copy, 1});
              for (char& byte : copy) byte = '?';
            })
            .reduce_by_key(kAdd)
            .sort_by_key()
            .collect();
    EXPECT_TRUE(std::ranges::equal(counted, counts, [](const auto& ours, const auto& theirs) {
      return ours.first == theirs.first && ours.second == theirs.second;
    }));
  });
}

TEST(Keyed, ValuesMayBeViewsOrContainers) {
  on_clusters([](const Context& cx) {
    const auto greatest = cx.range(0, 3000)
                              .flat_map<std::pair<long, Str>>(
                                  [](long i, auto& emit) { emit({i % 2, std::to_string(i)}); })
                              .reduce_by_key([](Str a, Str b) { return std::max(a, b); });
    EXPECT_THAT(greatest.sort_by_key().collect(), ElementsAre(Pair(0, "998"), Pair(1, "999")));

    const auto lists =
        cx.range(0, 6)
            .map([](long i) {
              return std::pair(std::string(i % 2 == 0 ? "even" : "odd"), std::vector{i});
            })
            .reduce_by_key([](std::vector<long> a, const std::vector<long>& b) {
              a.insert(a.end(), b.begin(), b.end());
              std::ranges::sort(a);
              return a;
            });
    EXPECT_THAT(lists.sort_by_key().collect(),
                ElementsAre(Pair("even", ElementsAre(0, 2, 4)), Pair("odd", ElementsAre(1, 3, 5))));
  });
}

template <class K>
Collected<std::pair<K, long>> count_keys(const Context& cx, const std::vector<K>& keys) {
  return cx.parallelize(keys)
      .map([](const K& key) { return std::pair(key, 1L); })
      .reduce_by_key(kAdd)
      .sort_by_key()
      .collect();
}

TEST(Keyed, BothZerosAreOneKeyAndSoAreAllNans) {
  const std::vector keys{0.0,  std::bit_cast<double>(0x7ff8000000000001),
                         -0.0, std::bit_cast<double>(0xfff8000000000002),
                         -1.5, HUGE_VAL};
  on_clusters({}, [&](const Context& cx) {
    EXPECT_THAT(count_keys(cx, keys), ElementsAre(Pair(-1.5, 1), Pair(0.0, 2), Pair(HUGE_VAL, 1),
                                                  Pair(testing::IsNan(), 2)));
  });
}

struct Padded {
  char c;
  long x;
};

TEST(Keyed, PaddingIsNoPartOfAKey) {
  on_clusters({}, [](const Context& cx) {
    const auto counted = cx.range(1, 3)
                             .flat_map<std::pair<Padded, long>>([] HMR_FN(long i, auto& emit) {
                               std::pair<Padded, long> record;
                               std::memset(&record.first, static_cast<int>(i), sizeof(Padded));
                               record.first.c = 'c';
                               record.first.x = 9;
                               record.second = 1;
                               emit(record);
                             })
                             .reduce_by_key(kAdd)
                             .collect();
    EXPECT_THAT(counted, ElementsAre(Pair(testing::FieldsAre('c', 9), 2)));
  });
}

struct Account {
  std::string note;  // no part of its identity
  int id;

  bool operator==(const Account& other) const { return id == other.id; }
  bool operator<(const Account& other) const { return id > other.id; }
};

TEST(Keyed, ATypesOwnEqualityAndOrderAreObeyed) {
  on_clusters({}, [](const Context& cx) {
    EXPECT_THAT(count_keys<Account>(cx, {{"a", 1}, {"b", 2}, {"c", 1}}),
                ElementsAre(Pair(Account{"", 2}, 1), Pair(Account{"", 1}, 2)));
  });
}

TEST(Keyed, CompoundKeysGoFieldByField) {
  using Key = std::tuple<std::optional<int>, std::string, std::string>;
  const Key first{std::nullopt, "z", ""};
  const Key second{0, "a", "bc"};
  const Key third{0, "ab", "c"};
  on_clusters({}, [&](const Context& cx) {
    EXPECT_THAT(count_keys<Key>(cx, {third, first, second, third}),
                ElementsAre(Pair(first, 1), Pair(second, 1), Pair(third, 2)));
  });
}

TEST(Keyed, AnOwnOrderNeedNotBeConst) {
  struct Backwards {
    int number;

    // NOLINTNEXTLINE(readability-make-member-function-const)
    bool operator<(const Backwards& other) { return number > other.number; }
  };
  struct Truthy {
    int number;

    // NOLINTNEXTLINE(readability-make-member-function-const)
    operator bool() { return number != 0; }
  };
  on_cluster_of(1, {}, [](const Context& cx) {
    EXPECT_EQ(cx.parallelize(std::vector<Truthy>{{2}, {3}, {1}}).sort().take(1)[0].number, 1);
    EXPECT_EQ(cx.parallelize(std::vector<Backwards>{{2}, {3}, {1}}).sort().take(1)[0].number, 3);
  });
}

}  // namespace
}  // namespace hmr::test
