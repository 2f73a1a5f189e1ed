// What the plan's choices do to a job: nothing to its result, and something to its traffic.
#include <atomic>
#include <map>
#include <thread>

#include "support/devices.hpp"

namespace hmr::test {
namespace {

using testing::HasSubstr;
using Entry = std::pair<std::string, long>;

// One key in two is short enough to lie in a table's slot.
Entry entry_of(long i, long keys) {
  return {std::string(i % keys % 2 * 20, 'k') + std::to_string(i % keys), i};
}

Dataset<Entry> sums_of(const Context& cx, long count, long keys, const StageConfig& config = {}) {
  return cx.range(0, count)
      .map([=](long i) { return entry_of(i, keys); })
      .with(config)
      .reduce_by_key(std::plus());
}

Dataset<Entry> doubled(const Dataset<Entry>& sums) {
  return sums.map_values([](long sum) { return 2 * sum; }).reduce_by_key(std::plus());
}

void expect_sums(const Dataset<Entry>& sums, long count, long keys, long factor = 1) {
  std::map<std::string, long> expected;
  for (long i = 0; i < count; ++i) expected[entry_of(i, keys).first] += factor * i;
  EXPECT_TRUE(to_vector(sums.sort_by_key().collect()) ==
              std::vector<Entry>(expected.begin(), expected.end()));
}

// A filter leaves some splits with nothing.
void expect_joined_in_order(const Context& cx) {
  const auto is_kept = [](long i) { return i % 100 < 30; };
  const Dataset<long> kept = cx.range(0, 600).filter(is_kept);
  std::string expected;
  for (long i = 0; i < 600; ++i) expected += is_kept(i) ? std::to_string(i) : "";
  EXPECT_EQ(kept.map([](long i) { return std::to_string(i); })
                .reduce("", [](const std::string& a, const std::string& b) { return a + b; }),
            expected);
}

Summary summary_of(int ranks, Config config, const std::function<void(const Context&)>& job,
                   const detail::Tuning& tuning = {}) {
  const std::string folder = make_folder();
  config.devices = Devices::kCpu;
  config.stats = folder + "/stats.json";
  detail::run_local_cluster({ranks, 0, config, tuning},
                            [&](detail::EnginePtr engine) { job(Context(std::move(engine))); });
  Summary summary(read_file(*config.stats));
  std::filesystem::remove_all(folder);
  return summary;
}

TEST(Plan, NoPassChangesAResult) {
  for (const char* pass : {"", "fusion", "grain", "devices", "locality", "combiner", "hierarchy",
                           "tree", "channel", "all"}) {
    SCOPED_TRACE(pass);
    on_clusters({{.threads = 2, .disabled_passes = pass}}, [](const Context& cx) {
      expect_sums(doubled(sums_of(cx, 2000, 30)), 2000, 30, 2);
      expect_joined_in_order(cx);
    });
  }
}

TEST(Plan, EveryChannelGivesTheSameResult) {
  const auto run = [](ChannelKind channel) {
    const std::string folder = make_folder();
    const Summary summary =
        summary_of(3, {.threads = 2, .channel_dir = folder}, [&](const Context& cx) {
          const StageConfig config{.channel = channel};
          expect_sums(sums_of(cx, 6000, 2000, config).with(config), 6000, 2000);
        });
    EXPECT_TRUE(std::filesystem::is_empty(folder));
    std::filesystem::remove_all(folder);
    EXPECT_GT(summary["shuffled_bytes"], 2000 * 8);
    return std::pair(summary["shuffled_in_shared_memory_bytes"] == summary["shuffled_bytes"],
                     summary["shuffled_in_files_bytes"] >= summary["shuffled_bytes"]);
  };
  EXPECT_EQ(run(ChannelKind::kNetwork), std::pair(false, false));
  EXPECT_EQ(run(ChannelKind::kSharedMemory), std::pair(true, false));
  EXPECT_EQ(run(ChannelKind::kFiles), std::pair(false, true));
}

TEST(Plan, ACombinerMayBeOffOrSwitchItself) {
  on_clusters({.tuning = kTiny}, [](const Context& cx) {
    for (const Combiner combiner : {Combiner::kAuto, Combiner::kAuto, Combiner::kOff}) {
      expect_sums(sums_of(cx, 20'000, 10'000, {.combiner = combiner}), 20'000, 10'000);
    }
    expect_sums(sums_of(cx, 20'000, 3), 20'000, 3);  // the same stage, whose keys were unique
  });
}

TEST(Plan, PartitionedRecordsAreNotShuffledAgain) {
  const auto shuffled = [](int rounds) {
    return summary_of(3, {.threads = 1}, [&](const Context& cx) {
      Dataset<Entry> sums =
          sums_of(cx, 3000, 3000, {.combiner = Combiner::kOff, .channel = ChannelKind::kNetwork});
      for (int round = 0; round < rounds; ++round) sums = doubled(sums);
      EXPECT_EQ(sums.count(), 3000);
    })["shuffled_bytes"];
  };
  // Who gets which split varies, and with it the first shuffle a little.
  EXPECT_LT(shuffled(20), 2 * shuffled(0));
}

// Each rank has all the keys from `first` up to `last`, so a shuffle sends the same in every run.
template <class Key>
Dataset<std::pair<Key, long>> counts_of(const Context& cx, long first, long last) {
  std::vector<std::pair<Key, long>> pairs;
  for (long i = first; i < last; ++i) {
    if constexpr (std::is_same_v<Key, long>) {
      pairs.emplace_back(i, 1);
    } else {
      pairs.emplace_back(entry_of(i, last + last % 2).first, 1);
    }
  }
  return cx.from_local(pairs).reduce_by_key(std::plus()).cache();
}

// The two sides have different numbers of buckets, and 300 keys in common.
template <class Key>
void expect_no_second_shuffle(int ranks) {
  using Counts = Dataset<std::pair<Key, long>>;
  using Use = std::function<void(const Counts&, const Counts&)>;
  const auto shuffled = [&](const char* disabled, const Use& use) {
    const Config config{
        .threads = 1, .channel = ChannelKind::kNetwork, .disabled_passes = disabled};
    return summary_of(ranks, config, [&](const Context& cx) {
      const Counts large = counts_of<Key>(cx, 0, 40'000);
      const Counts small = counts_of<Key>(cx, 39'700, 40'200);
      EXPECT_EQ(large.count() + small.count(), 40'500);
      use(large, small);
    })["shuffled_bytes"];
  };
  const Use by_key = [&](const Counts& large, const Counts& small) {
    EXPECT_THAT(large.join(small).explanation(), HasSubstr("both sides are partitioned"));
    EXPECT_THAT(large.join(small).explanation(), testing::Not(HasSubstr("Broadcast")));
    EXPECT_EQ(large.join(small).collect().size(), 300);
    EXPECT_EQ(small.with({.join = JoinMethod::kHashed}).left_join(large).count(), 500);
    EXPECT_EQ(large.full_join(small).count(), 40'200);
    EXPECT_EQ(large.anti_join(small).join(large).count(), 39'700);
    const Counts both = large.union_with(small);
    EXPECT_EQ(both.join(both).count(), 40'200 + 3 * 300);
    EXPECT_EQ(both.reduce_by_key(std::plus()).values().sum(), 40'500 * ranks);
    EXPECT_THAT(both.group_by_key().semi_join(small).explanation(),
                testing::Not(HasSubstr("by hashed keys")));
    EXPECT_EQ(both.group_by_key().semi_join(small).count(), 500);
    EXPECT_EQ(both.map_groups([](const Key&, auto& values) { return values.size() - 1; }).sum(),
              300);
  };
  const Use not_at_all = [](const Counts&, const Counts&) {};
  EXPECT_EQ(shuffled("tree", by_key), shuffled("tree", not_at_all));
  // A repartition forgets the partitioning, so a join after it must shuffle.
  const Use moved = [](const Counts& /*large*/, const Counts& small) {
    EXPECT_EQ(small.repartition(1).count(), 500);
  };
  const Use moved_and_joined = [](const Counts& large, const Counts& small) {
    EXPECT_EQ(large.with({.join = JoinMethod::kHashed}).full_join(small.repartition(1)).count(),
              40'200);
  };
  EXPECT_GT(shuffled("tree", moved_and_joined), shuffled("tree", moved));
}

TEST(Plan, JoinsAndGroupsOfPartitionedRecordsShuffleNothing) {
  expect_no_second_shuffle<long>(3);
  expect_no_second_shuffle<std::string>(2);
}

// A GPU's table, a CPU's table and the untyped shuffle must all send a key to the same rank.
TEST(Plan, EveryOperatorSendsAKeyToTheSameRank) {
  on_clusters({}, [](const Context& cx) {
    const auto pairs = cx.range(-500, 500).map([] HMR_FN(long i) { return std::pair(i / 2, 1L); });
    const auto reduced = pairs.reduce_by_key(plus);
    const auto hashed = pairs.with({.join = JoinMethod::kHashed});
    EXPECT_EQ(hashed.join(reduced).count(), 1000);
    EXPECT_EQ(hashed.semi_join(reduced).reduce_by_key(plus).join(reduced).count(), 500);
  });
}

// All workers meet all keys, since none goes on before the others have begun.
TEST(Plan, AKeyLeavesARankOnce) {
  const auto shuffled = [](const char* disabled) {
    return summary_of(2, {.threads = 4, .disabled_passes = disabled}, [](const Context& cx) {
      std::atomic<int> begun = 0;
      const auto emit_all = [&](int, auto& emit) {
        for (++begun; begun < 4;) std::this_thread::yield();
        for (long i = 0; i < 5000; ++i) emit(entry_of(i, 5000));
      };
      const auto entries = cx.from_local(std::vector<int>(4)).flat_map<Entry>(emit_all);
      EXPECT_EQ(entries.reduce_by_key(std::plus()).count(), 5000);
    })["shuffled_bytes"];
  };
  EXPECT_LT(3 * shuffled("tree,locality"), shuffled("tree,locality,hierarchy"));
}

TEST(Plan, ATreeGivesWayWhenTheRanksKeysDiffer) {
  const detail::Tuning small_frames{.frame_bytes = 32 << 10, .credits = 1};
  const auto trees = [&](int keys, int offset_per_rank) {
    const auto job = [&](const Context& cx) {
      std::vector<Entry> own(keys);
      for (int i = 0; i < keys; ++i)
        own[i] = {std::to_string(10'000 + cx.rank() * offset_per_rank + i), 1};
      const Dataset<Entry> sums = cx.from_local(own).reduce_by_key(std::plus()).cache();
      EXPECT_EQ(sums.count(), keys + 6 * offset_per_rank);
      EXPECT_EQ(sums.map([](const Entry& entry) { return entry.second; }).sum(), 7 * keys);
    };
    return summary_of(7, {.threads = 1}, job, small_frames)["tree_shuffles"];
  };
  EXPECT_EQ(trees(3, 0), 1);
  EXPECT_EQ(trees(400, 400), 0);
}

// Each rank has one record, so only a merge on the way up calls the reducer.
TEST(Plan, AReducerThatFailsInATreeFailsAllRanks) {
  on_clusters([](const Context& cx) {
    if (cx.size() == 1) return;
    const auto refuse = [](long a, long b) {
      if (a != 0 && b != 0) throw std::runtime_error("two at once");
      return a + b;
    };
    const Dataset<Entry> ones = cx.from_local(std::vector<Entry>{{"key", 1}});
    EXPECT_EQ(error_of([&] { ones.reduce_by_key(refuse).count(); }), "two at once");
    EXPECT_EQ(error_of([&] { cx.from_local(std::vector{1L}).reduce(0, refuse); }), "two at once");
    EXPECT_EQ(ones.count(), cx.size());
  });
}

TEST(Plan, AnImpossibleConfigurationIsRefusedBeforeAnyWork) {
  on_clusters({}, [](const Context& cx) {
    std::atomic<long> computed = 0;
    const Dataset<Entry> first =
        cx.range(0, 100).map([&](long i) { return entry_of(i + ++computed, 5); }).cache();
    const auto refusal = [&](const StageConfig& config) {
      return error_of([&] { doubled(first.with(config)).count(); });
    };
    EXPECT_THAT(refusal({.devices = Devices::kGpu}),
                testing::ContainsRegex("plan_test.cpp:[0-9]+.: devices needs a GPU, but the lambda "
                                       "at .*plan_test.cpp:[0-9]+ has no HMR_FN"));
    EXPECT_THAT(refusal({.reduce_devices = Devices::kHybrid}),
                HasSubstr("reduce_devices needs a GPU"));
    EXPECT_THAT(refusal({.gpu_task_bytes = 0}), HasSubstr("a size must be 1 or more"));
    EXPECT_THAT(refusal({.split_bytes = 64}),
                HasSubstr("the records are stored in pieces already"));
    EXPECT_THAT(refusal({.channel = ChannelKind::kFiles}), HasSubstr("set HMR_CHANNEL_DIR"));
    EXPECT_THAT(error_of([&] { doubled(first).with({.combiner = Combiner::kOff}).count(); }),
                HasSubstr("combiner is for a reduce_by_key, but the stage ends in count"));
    EXPECT_THAT(error_of([&] { first.with({.channel = ChannelKind::kNetwork}).count(); }),
                HasSubstr("channel is for a shuffle"));
    if (cx.size() > 1) {
      EXPECT_THAT(refusal({.combiner = cx.is_root() ? Combiner::kOn : Combiner::kOff}),
                  HasSubstr("differ in what is given to with() at"));
    }
    EXPECT_THAT(first.explanation(), HasSubstr("Cache"));
    EXPECT_EQ(computed, 0);
  });
}

TEST(Plan, AStageHasItsOwnSettingsAndTheLastOnesWin) {
  const Summary summary = summary_of(1, {.threads = 2, .split_bytes = 8}, [](const Context& cx) {
    const auto numbers = cx.range(0, 100);
    EXPECT_EQ(numbers.with({.split_bytes = 16}).with({.split_bytes = 80}).with({}).count(), 100);
    EXPECT_EQ(numbers.count(), 100);
  });
  EXPECT_EQ(summary["cpu_tasks"], 10 + 100);
}

TEST(Plan, AFileNameInAGraphStaysText) {
  const Context cx;
  const auto named = cx.range(0, 1).cache({R"(a"b\N&lt;)", 7});
  EXPECT_THAT(named.explanation(Explain::kGraphviz), HasSubstr(R"(cache at a\"b\\N&amp;lt;:7)"));
}

}  // namespace
}  // namespace hmr::test
