// A dataset has the same records, in the same order, in every action that reads it.
#include <gmock/gmock.h>

#include <numeric>

#include "support/pairs.hpp"

namespace hmr::test {
namespace {

using LongPair = std::pair<long, long>;

// With many small splits, the workers and the ranks meet the keys in another order each time.
void on_shuffled_inputs(const std::function<void(const Context&, const Dataset<LongPair>&)>& body) {
  for (const std::uint64_t memory : {std::uint64_t{1} << 30, std::uint64_t{40000}}) {
    on_clusters({{.threads = 2, .split_bytes = 800, .memory = memory}, kTiny},
                [&](const Context& cx) {
                  body(cx, cx.range(0, 3000).map(
                               [] HMR_FN(long i) { return LongPair(i * 7919 % 1201, i % 3); }));
                });
  }
}

TEST(RepeatedActions, SeeOneOrderAfterAReduction) {
  on_shuffled_inputs([](const Context& /*cx*/, const Dataset<LongPair>& pairs) {
    const Dataset<LongPair> sums = pairs.reduce_by_key(plus);
    const Pairs listed = in_order(sums);
    ASSERT_EQ(listed.size(), 1201);
    EXPECT_EQ(to_vector(sums.take(5)), Pairs(listed.begin(), listed.begin() + 5));
    const Dataset<long> keys = sums.keys().cache();
    keys.count();
    EXPECT_EQ(in_order(keys.zip(sums.values())), listed);
    // Here only the operator by position needs the order.
    const auto numbered = pairs.reduce_by_key(plus).keys().zip_with_index().cache();
    for (const auto& [key, index] : numbered.collect()) ASSERT_EQ(listed.at(index).first, key);
    const auto sampled = sums.keys().sample(0.1, 7);
    EXPECT_EQ(sampled.sum(), sampled.sum());
    EXPECT_EQ(sums.keys().reduce(-1, [] HMR_FN(long a, long b) { return a >= 0 ? a : b; }),
              listed.front().first);

    Pairs by_value = listed;
    std::ranges::stable_sort(by_value, {}, &LongPair::second);
    EXPECT_EQ(in_order(sums.sort_by([] HMR_FN(LongPair pair) { return pair.second; })), by_value);
  });
}

TEST(RepeatedActions, SeeOneOrderAfterGroupsAndJoins) {
  on_shuffled_inputs([](const Context& cx, const Dataset<LongPair>& pairs) {
    const auto firsts =
        pairs.reduce_by_key(plus)
            .map([] HMR_FN(LongPair pair) { return LongPair(pair.first % 97, pair.first); })
            .map_groups([] HMR_FN(long /*key*/, auto& keys) { return *keys.begin(); });
    EXPECT_EQ(in_order(firsts), in_order(firsts));

    const Dataset<LongPair> twice =
        cx.range(0, 600).map([] HMR_FN(long i) { return LongPair(i % 300, i); });
    for (const JoinMethod method :
         {JoinMethod::kAuto, JoinMethod::kBroadcast, JoinMethod::kHashed}) {
      const auto matches = pairs.with({.join = method}).left_join(twice);
      EXPECT_EQ(in_order(matches), in_order(matches));
    }
  });
}

TEST(RepeatedActions, AnOuterJoinKeepsAKeyThatIsNoLongerHot) {
  on_clusters([](const Context& cx) {
    const SharedFolder folder(cx);
    const auto file_with_key = [&](long key) {
      std::string text;
      for (int row = 0; row < 500; ++row) text += std::to_string(key) + ",0\n";
      return folder.file("pairs", text);
    };
    const auto matches = cx.parallelize(Pairs{{1, 10}, {2, 20}})
                             .with({.join = JoinMethod::kHashed})
                             .left_join(cx.read_csv<LongPair>(file_with_key(1)));
    EXPECT_EQ(in_order(matches).size(), 501);
    std::ignore = file_with_key(3);
    EXPECT_EQ(in_order(matches).size(), 2);
  });
}

TEST(RepeatedActions, AnOrderThatNothingUsesIsNotFixed) {
  const auto sorts_by_hash = testing::HasSubstr("then sorted by hash");
  on_cluster_of(1, {}, [&](const Context& cx) {
    const auto sums = cx.parallelize(Pairs{{1, 2}}).reduce_by_key(plus);
    EXPECT_THAT(sums.explanation(), sorts_by_hash);
    EXPECT_THAT(sums.sort_by_key().explanation(), testing::Not(sorts_by_hash));
    const auto only_cached = cx.parallelize(Pairs{{1, 2}}).reduce_by_key(plus).cache();
    EXPECT_THAT(only_cached.explanation(), testing::Not(sorts_by_hash));
    EXPECT_THAT(sums.values().sort().explanation(), testing::Not(sorts_by_hash));
  });
  const auto plan_of_reduce = [](const auto& reducer) {
    testing::internal::CaptureStderr();
    on_cluster_of(1, {{.explain = Explain::kText}}, [&](const Context& cx) {
      cx.parallelize(Pairs{{1, 2}}).reduce_by_key(plus).values().reduce(0, reducer);
    });
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_THAT(plan_of_reduce([] HMR_FN(long a, long b) { return b + a; }),
              testing::Not(sorts_by_hash));
  EXPECT_THAT(plan_of_reduce([] HMR_FN(long a, long b) { return a != 0 ? a : b; }), sorts_by_hash);
}

TEST(RepeatedActions, AChainOfUnionsKeepsItsOrderAndItsSharedParts) {
  on_clusters({}, [](const Context& cx) {
    Dataset<long> all = cx.range(0, 1);
    Dataset<long> first_five;
    for (long i = 1; i < 21; ++i) {
      all = i % 4 == 0 ? all.union_with(cx.range(i, i).union_with(cx.range(i, i + 1)))
                       : all.union_with(cx.parallelize(std::vector{i}));
      if (i == 4) first_five = all;
    }
    std::vector<long> expected(21);
    std::iota(expected.begin(), expected.end(), 0);
    expected.insert(expected.end(), {0, 1, 2, 3, 4});
    EXPECT_EQ(in_order(all.union_with(first_five)), expected);
  });
}

}  // namespace
}  // namespace hmr::test
