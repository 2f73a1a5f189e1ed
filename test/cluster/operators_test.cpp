#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>

#include "support/cluster.hpp"

namespace hmr::test {
namespace {

using testing::ElementsAre;

TEST(Operators, NarrowChainsKeepTheirOrder) {
  std::vector<long> expected;
  for (long i = -500; i < 3000; ++i) {
    if (i % 3 == 0) expected.insert(expected.end(), {2 * i, -2 * i});
  }
  on_clusters([&](const Context& cx) {
    const auto chain = cx.range(-500, 3000)
                           .filter([] HMR_FN(long i) { return i % 3 == 0; })
                           .map([] HMR_FN(long i) { return 2 * i; })
                           .flat_map<long>([] HMR_FN(long i, auto& emit) {
                             emit(i);
                             emit(-i);
                           });
    EXPECT_EQ(to_vector(chain.collect()), expected);
    EXPECT_EQ(to_vector(chain.cache().collect()), expected);
    EXPECT_EQ(to_vector(chain.take(1000)), std::vector(expected.begin(), expected.begin() + 1000));
    EXPECT_EQ(chain.count(), std::ssize(expected));
  });
}

TEST(Operators, EmptyInputGivesTheIdentities) {
  on_clusters([](const Context& cx) {
    for (const Dataset<long>& none :
         {Dataset<long>(cx.range(5, 2)), cx.parallelize(std::vector<long>())}) {
      EXPECT_EQ(none.count(), 0);
      EXPECT_EQ(none.sum(), 0);
      EXPECT_EQ(none.reduce(-7, [] HMR_FN(long a, long b) { return std::max(a, b); }), -7);
      EXPECT_THAT(none.accumulate<int>(2, [] HMR_FN(long, auto& acc) { acc.add(0, 1); }),
                  ElementsAre(0, 0));
      EXPECT_TRUE(none.take(3).empty());
    }
  });
}

TEST(Operators, IntegerSumsAre64BitsWide) {
  on_clusters({}, [](const Context& cx) {
    EXPECT_EQ(cx.range(0, 10'000'000).sum(), 49'999'995'000'000);
    EXPECT_EQ(cx.parallelize(std::vector<int>(3, INT32_MAX)).sum(), 3L * INT32_MAX);
    EXPECT_EQ(cx.parallelize(std::vector{true, false, true}).sum(), 2);
  });
}

TEST(Operators, FloatSumsDoNotStall) {
  on_clusters({}, [](const Context& cx) {
    const float total = cx.range(0, 40'000'000).map([] HMR_FN(long) { return 1.0F; }).sum();
    EXPECT_EQ(total, 4e7F);  // adding up in floats would stop at 2^24
  });
}

TEST(Operators, RangesReachTheEndsOfTheIntegers) {
  static constexpr long kLeast = std::numeric_limits<long>::min();
  static constexpr long kMost = std::numeric_limits<long>::max();
  on_clusters({}, [](const Context& cx) {
    EXPECT_THAT(cx.range(kMost - 2, kMost).collect(), ElementsAre(kMost - 2, kMost - 1));
    EXPECT_THAT(cx.range(kLeast, kMost).take(2), ElementsAre(kLeast, kLeast + 1));
  });
}

TEST(Operators, ReduceNeedsNoCommutativity) {
  std::string expected;
  for (int i = 0; i < 500; ++i) expected += std::to_string(i);
  on_clusters([&](const Context& cx) {
    const auto texts = cx.range(0, 500).map([](long i) { return std::to_string(i); });
    EXPECT_EQ(texts.reduce("", [](std::string a, const std::string& b) { return a += b; }),
              expected);
  });
}

TEST(Operators, AReducedViewOutlivesItsInput) {
  on_clusters([](const Context& cx) {
    const auto longest = [&] {
      return cx.range(0, 2000)
          .flat_map<Str>([] HMR_FN(long i, auto& emit) {
            Text<64> text;
            for (long n = 0; n < (i == 1234 ? 60 : i % 50); ++n)
              text += static_cast<char>('a' + i % 26);
            emit(text);
          })
          .reduce("", [] HMR_FN(Str a, Str b) { return b.size() > a.size() ? b : a; });
    };
    const Str first = longest();
    longest();  // reuses the workers' buffers
    EXPECT_EQ(first, std::string(60, 'a' + 1234 % 26));
  });
}

TEST(Operators, AccumulateAddsValuesAndSpans) {
  on_clusters([](const Context& cx) {
    const auto sums = cx.range(0, 1000).accumulate<double>(5, [] HMR_FN(long i, auto& acc) {
      const std::array<float, 2> row{1, static_cast<float>(i)};
      acc.add(i % 2, 1);
      acc.add(2, row);
      acc.add(3, Span<float>(row), 0.5);
    });
    EXPECT_THAT(sums, ElementsAre(500, 500, 1000, 499'500 + 500, 249'750));
  });
}

TEST(Operators, FromLocalIsInRankOrder) {
  on_clusters([](const Context& cx) {
    std::vector<int> expected;
    for (int rank = 0; rank < cx.size(); ++rank) expected.insert(expected.end(), 40L * rank, rank);
    EXPECT_EQ(to_vector(cx.from_local(std::vector(40L * cx.rank(), cx.rank())).collect()),
              expected);
  });
}

TEST(Operators, ADatasetCanBeReassignedInALoop) {
  on_clusters({}, [](const Context& cx) {
    Dataset<long> numbers = cx.range(0, 10);
    for (long step = 1; step <= 50; ++step) {
      numbers = numbers.map([&] HMR_FN(long i) { return i + step; });
      if (step % 20 == 0) numbers = numbers.cache();
    }
    EXPECT_EQ(numbers.sum(), 45 + 10 * 1275);
    EXPECT_EQ(numbers.count(), 10);
  });
}

TEST(Operators, ALongLineageNeedsNoDeepStack) {
  const Context cx;
  Dataset<long> numbers = cx.range(0, 1);
  for (int step = 0; step < 200'000; ++step) numbers = numbers.map([](long i) { return i + 1; });
  EXPECT_EQ(numbers.sum(), 200'000);
}

TEST(Operators, APlainLambdaReadsItsReferencesWhenTheActionRuns) {
  on_clusters({}, [](const Context& cx) {
    long factor = 1;
    const Dataset<long> scaled = cx.range(0, 10).map([&](long i) { return i * factor; });
    const Dataset<long> cached = scaled.cache();
    factor = 2;
    EXPECT_EQ(cached.sum(), 90);
    factor = 3;
    EXPECT_EQ(scaled.sum(), 135);
    EXPECT_EQ(cached.sum(), 90);
  });
}

TEST(Operators, OneRecordMayEmitMoreThanABatch) {
  on_clusters({}, [](const Context& cx) {
    const auto many = cx.range(0, 1).flat_map<Str>([] HMR_FN(long, auto& emit) {
      for (int i = 0; i < 1'000'000; ++i) emit("ten bytes!");
    });
    EXPECT_EQ(many.cache().filter([](Str text) { return text == "ten bytes!"; }).count(),
              1'000'000);
  });
}

TEST(Operators, RandomNumbersAreThoseOfASerialLoop) {
  const auto draw = [] HMR_FN(std::int64_t stream) {
    hmr::Random random(7, stream);
    const std::int64_t die = random.below(6);
    const double uniform = random.uniform();
    return std::tuple(die, uniform, random.normal() > 0.5);
  };
  std::vector<std::tuple<std::int64_t, double, bool>> expected(200);
  for (std::int64_t stream = 0; stream < 200; ++stream) expected[stream] = draw(stream);
  on_clusters({}, [&](const Context& cx) {
    EXPECT_EQ(to_vector(cx.range(0, 200).map(draw).collect()), expected);
  });
}

TEST(Operators, EveryVariantGivesTheSameBits) {
  std::vector<double> results;
  for (const CpuVariant variant : {CpuVariant::kBaseline, CpuVariant::kAvx2, CpuVariant::kAvx512}) {
    Config config{.cpu_variant = variant};
    config.devices = Devices::kCpu;
    config.split_bytes = 1 << 20;  // one split, since ranks join their sums in no set order
    const Context cx(config);
    const std::array<double, 3> operands{0.1, 300, 30};  // a fused multiply-add would not give 0
    EXPECT_EQ(cx.parallelize(std::vector{operands})
                  .map([] HMR_FN(auto x) { return x[0] * x[1] - x[2]; })
                  .sum(),
              0);
    results.push_back(
        cx.range(1, 100'000).map([] HMR_FN(long i) { return 1 / static_cast<double>(i); }).sum());
  }
  EXPECT_THAT(results, testing::Each(results.front()));
}

}  // namespace
}  // namespace hmr::test
