#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include <hmr/core/hash.hpp>
#include <hmr/cpu/table.hpp>

namespace hmr::detail {
namespace {

// The table takes the top bits and the shuffle the bottom ones, so both must spread patterned keys.
template <class Key>
void expect_even_spread(const char* name, Key key) {
  constexpr int kKeys = 1 << 16;
  std::vector<int> top(256);
  std::vector<int> bottom(256);
  for (long i = 0; i < kKeys; ++i) {
    const std::uint64_t hash = hash_key(key(i));
    ++top[hash >> 56];
    ++bottom[hash >> 1 & 255];
  }
  EXPECT_LT(std::ranges::max(top), 2 * kKeys / 256) << name;
  EXPECT_LT(std::ranges::max(bottom), 2 * kKeys / 256) << name;
}

TEST(Hash, PatternedKeysSpreadEvenly) {
  for (int shift = 0; shift < 48; ++shift) {
    SCOPED_TRACE(shift);
    expect_even_spread("multiples", [=](long i) { return i << shift; });
  }
  __extension__ using Address = unsigned __int128;
  enum class Host : Address {};
  expect_even_spread("upper halves",
                     [](long i) { return Host{static_cast<Address>(i) << 64 | 1}; });
  expect_even_spread("doubles", [](long i) { return static_cast<double>(i); });
  expect_even_spread("grid", [](long i) { return std::pair(i / 256, i % 256); });
  expect_even_spread("diagonal", [](long i) { return std::pair(i, i); });
  expect_even_spread("short text", [](long i) { return std::to_string(i); });
  expect_even_spread("long text",
                     [](long i) { return "https://example.org/page/" + std::to_string(i); });
}

TEST(Hash, TheTablesFormOfTextHashesAsTheTextDoes) {
  for (std::string text; text.size() < 50; text += 'x') {
    EXPECT_EQ(TableKey<Str>(text).hash(), hash_key(text));
  }
}

// In a table that left them piled up, these would take a million million probes.
TEST(Table, TakesKeysInTheOrderOfALargerTablesSlots) {
  constexpr long kKeys = 2'000'000;
  Table<long, long> table(SIZE_MAX);
  Output unused{};
  for (const long new_keys : {kKeys, 0L}) {
    for (long i = 0; i < kKeys; ++i) {
      TableKey<long> key(i);
      table.add(
          i * (UINT64_MAX / kKeys) | 1, key, [](long& sum) { ++sum; }, [] { return 1L; }, unused);
    }
    EXPECT_EQ(table.take_new_keys(), new_keys);
  }
}

}  // namespace
}  // namespace hmr::detail
