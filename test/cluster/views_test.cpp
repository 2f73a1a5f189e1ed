// Datasets over the program's own memory, and results that stay on their ranks.
#include <gmock/gmock.h>

#include <numeric>

#include "support/pairs.hpp"

namespace hmr::test {
namespace {

struct Particle {
  char kind;
  double mass;
  std::array<float, 3> place;
  bool operator==(const Particle&) const = default;
};

// The ranks hold 0, 1, 2 ... in uneven parts, of which some are empty.
std::vector<long> uneven_part(int rank) {
  const auto size = [](int of) { return std::array{3000, 0, 1, 701}.at(of % 4); };
  long first = 0;
  for (int before = 0; before < rank; ++before) first += size(before);
  std::vector<long> part(size(rank));
  std::iota(part.begin(), part.end(), first);
  return part;
}

TEST(Views, EachActionReadsTheMemoryAsItThenIs) {
  on_clusters([](const Context& cx) {
    std::vector<long> numbers = uneven_part(cx.rank());
    const Dataset<long> view = cx.view_local(numbers);
    const Dataset<long> cached = view.map([] HMR_FN(long i) { return i; }).cache();
    const auto by_parity =
        view.map([] HMR_FN(long i) { return std::pair(i % 2, i); }).reduce_by_key(plus);
    const long before = cached.sum();
    for (long round = 0; round < 3; ++round) {
      EXPECT_EQ(in_order(view), in_order(cx.from_local(numbers)));
      EXPECT_EQ(by_parity.values().sum(), before + round * static_cast<long>(view.count()));
      for (long& number : numbers) ++number;
    }
    EXPECT_EQ(cached.sum(), before);
  });
}

TEST(Views, HoldAnyRecords) {
  on_clusters([](const Context& cx) {
    std::vector<Particle> particles;
    std::vector<std::string> names;
    for (const long i : uneven_part(cx.rank())) {
      particles.push_back({static_cast<char>(i % 100),
                           0.5 * static_cast<double>(i),
                           {1, 2, static_cast<float>(i)}});
      names.push_back(std::to_string(i));
    }
    EXPECT_EQ(in_order(cx.view_local(particles)), in_order(cx.from_local(particles)));
    EXPECT_EQ(in_order(cx.view_local(names)), in_order(cx.from_local(names)));
  });
}

TEST(Views, WindowsCrossTheRanks) {
  on_clusters([](const Context& cx) {
    const std::vector<long> numbers = uneven_part(cx.rank());
    const Dataset<long> view = cx.view_local(numbers);
    const auto count = static_cast<long>(view.count());
    for (const auto& [length, step] :
         {std::pair(1, 1), {2, 1}, {3, 1}, {5, 1}, {4, 3}, {2, 7}, {800, 1}}) {
      std::vector<long> sums;
      for (long first = 0; first + length <= count; first += step) {
        sums.push_back(first * length + length * (length - 1) / 2);
      }
      EXPECT_EQ(in_order(view.window(length, step,
                                     [] HMR_FN(auto& window) {
                                       long sum = 0;
                                       for (const long number : window) sum += number;
                                       return sum;
                                     })),
                sums)
          << length << " by " << step;
    }
  });
}

TEST(CollectLocal, ThePartsAreTheDatasetInItsOrder) {
  on_clusters([](const Context& cx) {
    const auto mixed = cx.range(0, 5000).map([] HMR_FN(long i) { return i * 7919 % 5003; });
    for (const Dataset<long>& data :
         std::vector<Dataset<long>>{mixed, mixed.cache(), mixed.sort(),
                                    mixed.union_with(cx.range(0, 9)), cx.range(0, 0)}) {
      EXPECT_EQ(in_order(cx.from_local(to_vector(data.collect_local()))), in_order(data));
    }
  });
}

TEST(CollectLocal, WhatIsMappedFromAViewStaysOnItsRank) {
  on_clusters([](const Context& cx) {
    std::vector<long> numbers = uneven_part(cx.rank());
    const auto negated =
        cx.view_local(numbers).map([] HMR_FN(long i) { return -i; }).collect_local();
    for (long& number : numbers) number = -number;
    EXPECT_EQ(to_vector(negated), numbers);
  });
}

}  // namespace
}  // namespace hmr::test
