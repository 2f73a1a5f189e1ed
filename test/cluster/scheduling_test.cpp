#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <mutex>
#include <set>
#include <thread>

#include "support/cluster.hpp"

namespace hmr::test {
namespace {

template <class Chain>
std::vector<long> records_by_rank(const Context& cx, const Chain& chain) {
  return chain.template accumulate<long>(cx.size(),
                                         [&](const auto&, auto& acc) { acc.add(cx.rank(), 1); });
}

TEST(Scheduling, EveryRankWorks) {
  on_clusters({}, [](const Context& cx) {
    EXPECT_THAT(records_by_rank(cx, cx.range(0, 10'000)), testing::Each(testing::Gt(0)));
  });
}

// Rank 1 holds on to its first record until rank 0 has done all the rest, so no clock decides.
TEST(Scheduling, ASlowRankGetsOnlyItsOpening) {
  if (is_mpi_job()) GTEST_SKIP() << "the ranks share a counter";
  std::atomic<int> done_by_root = 0;
  detail::run_local_cluster({2, 0, {.threads = 1}}, [&](detail::EnginePtr engine) {
    const Context cx(std::move(engine));
    const auto numbers = cx.range(0, 1024).map([&](long i) {
      if (cx.is_root()) ++done_by_root;
      while (!cx.is_root() && done_by_root < 960) std::this_thread::yield();
      return i;
    });
    EXPECT_THAT(records_by_rank(cx, numbers), testing::ElementsAre(960, 64));
  });
}

TEST(Scheduling, CachedRecordsAreComputedOnceAndReadWhereTheyLie) {
  on_clusters([](const Context& cx) {
    std::atomic<long> computed = 0;
    const auto makers = cx.range(0, 5000)
                            .map([&](long) {
                              ++computed;
                              return cx.rank();
                            })
                            .cache();
    for (int round = 0; round < 3; ++round) {
      EXPECT_EQ(makers.filter([&](int maker) { return maker == cx.rank(); }).count(), 5000);
    }
    EXPECT_EQ(cx.from_local(std::vector{computed.load()}).sum(), 5000);
  });
}

TEST(Scheduling, AllWorkersRunAtOnce) {
  const Context cx({.threads = 5});
  std::latch all_started(5);
  const auto meeting = cx.from_local(std::vector<int>(5)).map([&](int) {
    all_started.arrive_and_wait();
    return 1;
  });
  EXPECT_EQ(meeting.sum(), 5 * cx.size());
}

TEST(Scheduling, NoThreadIsMadePerTaskOrStage) {
  const Context cx({.threads = 2});
  std::mutex mutex;
  std::set<pid_t> threads;
  const auto note_thread = [&](long i) {
    const std::scoped_lock lock(mutex);
    threads.insert(gettid());
    return i;
  };
  std::set<pid_t> existing;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    existing.insert(std::stoi(task.path().filename()));
  }
  for (int round = 0; round < 300; ++round) cx.range(0, 64).map(note_thread).sum();
  EXPECT_LE(std::ranges::count_if(threads, [&](pid_t each) { return !existing.contains(each); }),
            2);
}

TEST(Scheduling, TheShuffleOverlapsTheMap) {
  if (is_mpi_job()) GTEST_SKIP() << "only rank 0 has the summary";
  const std::string folder = make_folder();
  const Config config{.threads = 1, .stats = folder + "/stats.json"};
  detail::run_local_cluster({3, 0, config, kTiny}, [](detail::EnginePtr engine) {
    const Context cx(std::move(engine));
    const auto pairs = cx.range(0, 30'000).map([](long i) { return std::pair(i, i); });
    EXPECT_EQ(pairs.reduce_by_key([](long a, long b) { return a + b; }).count(), 30'000);
  });
  const std::string json = read_file(folder + "/stats.json");
  const auto total = [&](const std::string& name) {
    return std::stol(json.substr(json.find(name) + name.size() + 2));
  };
  EXPECT_GT(total("shuffled_bytes"), 30'000 * 16 / 2);
  EXPECT_GT(total("shuffled_during_map_bytes"), total("shuffled_bytes") / 2);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace hmr::test
