// Each kind of record goes into columns, through a stage, across the network and back.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "support/cluster.hpp"

namespace hmr::test {
namespace {

template <class T>
void expect_round_trip(const std::vector<T>& records) {
  on_clusters([&](const Context& cx) {
    const auto kept = cx.parallelize(records).filter([] HMR_FN(const T&) { return true; });
    EXPECT_TRUE(kept.collect() == records);
  });
}

enum class Suit : std::uint8_t { kClubs, kHearts };

struct Base {
  std::array<float, 3> position;
  bool operator==(const Base&) const = default;
};

template <class Id>
class Card : public Base {
 public:
  Card(Id id, Str name, std::optional<Suit> suit)
      : Base{{1, 2, static_cast<float>(id)}}, id_(id), name_(name), suit_(suit) {}
  bool operator==(const Card&) const = default;

 private:
  Id id_;
  Str name_;
  std::optional<Suit> suit_;
  short grid_[2][2] = {{1, 2}, {3, static_cast<short>(id_)}};
};

TEST(Records, FlatStructsWithBasesAndPrivateFields) {
  std::vector<Card<int>> cards;
  cards.reserve(300);
  for (int i = 0; i < 300; ++i) {
    cards.emplace_back(i, Str("queen of hearts").substr(i % 16),
                       i % 3 == 0 ? std::nullopt : std::optional(Suit::kHearts));
  }
  expect_round_trip(cards);
}

struct Tree {
  std::string name;
  std::map<std::string, std::set<int>> tags;
  std::vector<bool> flags;
  std::optional<std::vector<double>> weights;
  std::vector<Tree> children;

  bool operator==(const Tree&) const = default;
};

Tree random_tree(std::mt19937& random, int depth) {
  Tree tree{std::string(random() % 5, 'n'), {}, std::vector(random() % 4, true), {}, {}};
  for (auto n = random() % 3; n > 0; --n)
    tree.tags[std::string(n, 't')] = {1, static_cast<int>(random() % 99)};
  if (random() % 2 == 0) tree.weights = std::vector(random() % 3, 0.5);
  for (auto n = random() % 3; n > 0 && depth > 0; --n)
    tree.children.push_back(random_tree(random, depth - 1));
  return tree;
}

TEST(Records, NestedContainersAndRecursiveTypes) {
  std::mt19937 random(5);
  std::vector<Tree> trees(100);
  for (Tree& tree : trees) tree = random_tree(random, 3);
  expect_round_trip(trees);
}

TEST(Records, ALocalStructAndAnEmptyOne) {
  struct Nothing {
    bool operator==(const Nothing&) const = default;
  };
  struct Local {
    Nothing nothing;
    std::pair<char, Text<8>> labelled;
    bool operator==(const Local&) const = default;
  };
  expect_round_trip(std::vector<Nothing>(5));
  expect_round_trip(std::vector<Local>{{{}, {'a', Text<8>("12345678")}}, {}});
}

struct NamedRow : std::vector<int> {
  std::string name;
  bool operator==(const NamedRow&) const = default;
};

TEST(Records, AStructThatDerivesFromAContainerKeepsItsOwnFields) {
  expect_round_trip(std::vector<NamedRow>{{{1, 2}, "first"}, {{}, "second"}});
}

TEST(Records, CollectedRecordsCanBeSortedAndConverted) {
  static_assert(!std::is_convertible_v<Collected<Str>, std::vector<Str>>);
  const Context cx;
  Collected<long> numbers = cx.range(0, 3).collect();
  std::ranges::sort(numbers, std::greater());
  EXPECT_EQ(numbers, (std::vector<long>{2, 1, 0}));
  const std::vector<long> plain = cx.range(0, 2).collect();
  EXPECT_EQ(plain, (std::vector<long>{0, 1}));
}

TEST(Records, OneThatIsLargerThanABatchAndAFrame) {
  expect_round_trip(std::vector<std::string>{"a", std::string(70'000, 'b'), "", "c"});
}

TEST(Records, CollectedViewsOwnTheirBytes) {
  on_clusters({}, [](const Context& cx) {
    Collected<Span<double>> rows;
    {
      const std::vector numbers{1.0, 2.0, 3.0};
      rows = cx.parallelize(std::vector{Span(numbers), Span(numbers).subspan(2)}).collect();
    }
    barrier(cx);
    ASSERT_EQ(rows.size(), 2);
    EXPECT_EQ(rows[0], Span<double>(std::array{1.0, 2.0, 3.0}));
    EXPECT_EQ(rows[1], Span<double>(std::array{3.0}));
  });
}

}  // namespace
}  // namespace hmr::test
