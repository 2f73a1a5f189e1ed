#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "sched/job_tracker.hpp"
#include "sched/task_tracker.hpp"

namespace hmr::detail {
namespace {

using testing::ElementsAre;

TEST(JobTracker, StartsFromTwoPartitionsPerDeviceAndThenShrinksThem) {
  JobTracker job({{{0, 600}}}, {{.devices = 1}, {.devices = 2}});
  EXPECT_THAT(job.opening(0), ElementsAre(Partition{0, 100}));
  EXPECT_THAT(job.opening(1), ElementsAre(Partition{100, 300}));
  EXPECT_EQ(job.next(0), (Partition{300, 350}));
  EXPECT_EQ(job.next(0), (Partition{350, 392}));
}

TEST(JobTracker, HeldSplitsGoToTheirHoldersWithoutARequest) {
  const JobTracker job({{{0, 3}, 1}, {{3, 4}, 0}, {{4, 9}, 1}}, {{}, {}});
  EXPECT_THAT(job.opening(0), ElementsAre(Partition{3, 4}));
  EXPECT_THAT(job.opening(1), ElementsAre(Partition{0, 3}, Partition{4, 9}));
  EXPECT_FALSE(job.expects_requests());
}

TEST(TaskTracker, AsksOnceAndBeforeItRunsDry) {
  TaskTracker tasks(2, {{0, 4}}, true);
  EXPECT_EQ(tasks.take(), 0);
  EXPECT_FALSE(tasks.start_request());
  EXPECT_EQ(tasks.take(), 1);
  EXPECT_TRUE(tasks.start_request());
  EXPECT_FALSE(tasks.start_request());
  tasks.cancel();
  tasks.answer(Partition{4, 8});
  EXPECT_TRUE(tasks.exhausted());
}

TEST(TaskTracker, AGpuTakesItsOwnSplitsFirstAndLeavesSomeToTheCpus) {
  TaskTracker tasks(1, {{0, 10}}, false,
                    {.gpus = 2, .splits_per_task = 8, .reserved = {{{4, 7}, 1}}});
  EXPECT_EQ(tasks.take_for_gpu(1), (Partition{4, 7}));
  EXPECT_EQ(tasks.take_for_gpu(1), (Partition{0, 3}));
  EXPECT_EQ(tasks.take_for_gpu(0), (Partition{3, 4}));  // a task is never two runs
  EXPECT_EQ(tasks.take_for_gpu(0), (Partition{7, 8}));
  EXPECT_EQ(tasks.take_for_gpu(0), (Partition{8, 9}));
  EXPECT_EQ(tasks.take_for_gpu(0), std::nullopt);
  EXPECT_EQ(tasks.take(), 9);
  EXPECT_TRUE(tasks.exhausted());
}

TEST(TaskTracker, CpusThatDoNotShareRunOnlyWhatIsGivenBack) {
  TaskTracker tasks(1, {{0, 8}}, false, {.gpus = 1, .splits_per_task = 8, .with_cpus = false});
  EXPECT_EQ(tasks.take(), std::nullopt);
  EXPECT_EQ(tasks.take_for_gpu(0), (Partition{0, 8}));
  tasks.halve({0, 8}, 0);
  EXPECT_EQ(tasks.take_for_gpu(0), (Partition{0, 4}));
  EXPECT_EQ(tasks.take_for_gpu(0), (Partition{4, 8}));
  tasks.give_to_cpus({4, 8});
  EXPECT_EQ(tasks.take(), 4);
  tasks.cancel(4);
  EXPECT_TRUE(tasks.exhausted());
  tasks.give_to_cpus({0, 4});  // it may hold an earlier fault
  EXPECT_EQ(tasks.take(), 0);
}

TEST(Trackers, EverySplitRunsOnceInAnyOrderOfEvents) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::size_t bound) { return static_cast<int>(random() % bound); };
    std::vector<NodeCapacity> nodes(1 + below(9));
    for (NodeCapacity& node : nodes) node = {1 + below(3), 1 + below(8)};
    std::vector<SplitRun> input;
    std::vector<int> holders;
    for (int runs = below(6); runs > 0; --runs) {
      const std::uint64_t begin = holders.size();
      const int holder = below(2) == 0 ? kAnyNode : below(nodes.size());
      holders.insert(holders.end(), below(100), holder);
      input.push_back({{begin, holders.size()}, holder});
    }

    JobTracker job(input, nodes);
    std::vector<TaskTracker> trackers;
    trackers.reserve(nodes.size());
    for (int node = 0; node < std::ssize(nodes); ++node) {
      trackers.emplace_back(
          nodes[node].workers, job.opening(node), job.has_partitions(),
          GpuSharing{.gpus = node % 2, .splits_per_task = 5, .with_cpus = seed % 2 == 0});
    }
    std::vector<int> times_run(holders.size());
    std::vector<bool> asked(nodes.size());
    while (!std::ranges::all_of(trackers, &TaskTracker::exhausted)) {
      const int node = below(nodes.size());
      if (below(3) == 0 && asked[node]) {
        trackers[node].answer(job.next(node));
        asked[node] = false;
      } else if (trackers[node].start_request()) {
        asked[node] = true;
      } else if (node % 2 == 1 && below(2) == 0) {
        const Partition task = trackers[node].take_for_gpu(0).value_or(Partition());
        if (below(4) == 0) {
          trackers[node].give_to_cpus(task);
        } else if (task.size() > 1 && below(4) == 0) {
          trackers[node].halve(task, 0);
        } else {
          for (auto split = task.begin; split < task.end; ++split) ++times_run[split];
        }
      } else if (const auto split = trackers[node].take()) {
        ++times_run[*split];
        EXPECT_THAT(holders[*split], testing::AnyOf(kAnyNode, node));
      }
    }
    EXPECT_THAT(times_run, testing::Each(1)) << "seed " << seed;
    EXPECT_FALSE(job.expects_requests());
  }
}

}  // namespace
}  // namespace hmr::detail
