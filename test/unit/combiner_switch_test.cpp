#include "device/combiner_switch.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <unordered_set>

namespace hmr::detail {
namespace {

constexpr std::uint64_t kRoom = 100'000;  // keys
constexpr std::uint64_t kPairs = 1'000'000;

// Feeds a set, which stands for the table, in tasks of a thousand pairs.
double share_combined(const std::function<std::uint64_t(std::uint64_t)>& key_at,
                      bool is_on = true) {
  constexpr std::uint64_t kEntryBytes = 16;
  CombinerSwitch combiner(2 * kRoom * kEntryBytes, is_on);
  std::unordered_set<std::uint64_t> table;
  std::uint64_t while_on = 0;
  for (std::uint64_t first = 0; first < kPairs; first += 1000) {
    Combined task{1000, 0, kEntryBytes};
    for (std::uint64_t i = first; i < first + task.pairs; ++i) {
      std::uint64_t hash = (key_at(i) + 1) * 0x9E3779B97F4A7C15;
      hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93;
      if ((hash & combiner.bypass_mask()) == 0 && table.insert(hash).second) ++task.new_keys;
      if (2 * table.size() * kEntryBytes > combiner.table_bytes()) table.clear();
    }
    if (combiner.is_on()) while_on += task.pairs;
    if (combiner.review(task)) table.clear();
  }
  return static_cast<double>(while_on) / kPairs;
}

TEST(CombinerSwitch, KeysThatWouldNotRepeatInAFullTableSwitchItOff) {
  std::mt19937_64 random(1);
  EXPECT_LT(share_combined([](std::uint64_t i) { return i; }), 0.05);
  EXPECT_LT(share_combined([&](std::uint64_t) { return random() % (20 * kRoom); }), 0.05);
}

TEST(CombinerSwitch, KeysThatOnlyLookUniqueAtFirstDoNot) {
  std::mt19937_64 random(2);
  EXPECT_EQ(share_combined([&](std::uint64_t) { return random() % (kRoom / 2); }), 1);
  EXPECT_GT(share_combined([](std::uint64_t i) { return i % (kRoom / 2); }), 0.8);
}

TEST(CombinerSwitch, ItsTableStaysSmallWhileEqualKeysComeTogether) {
  constexpr std::size_t kLimit = std::size_t{64} << 20;
  CombinerSwitch combiner(kLimit, true);
  for (int task = 0; task < 100; ++task) combiner.review({8000, 2000, 16});
  EXPECT_TRUE(combiner.is_on());
  EXPECT_LT(combiner.table_bytes(), kLimit / 100);
  for (int task = 0; task < 25; ++task) combiner.review({8000, 7000, 16});
  EXPECT_EQ(combiner.table_bytes(), kLimit);
}

TEST(CombinerSwitch, ItComesBackWhenKeysStartToRepeat) {
  EXPECT_NEAR(share_combined([](std::uint64_t i) { return i < kPairs / 2 ? i : 7; }), 0.5, 0.05);
  EXPECT_GT(share_combined([](std::uint64_t i) { return i % 100; }, false), 0.95);
}

}  // namespace
}  // namespace hmr::detail
