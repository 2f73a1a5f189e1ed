// Single decisions of the two trackers. Times are made up, in seconds.
#include <gmock/gmock.h>

#include "sched/job_tracker.hpp"
#include "sched/task_tracker.hpp"

namespace hmr::detail {
namespace {

using testing::ElementsAre;

Partition splits_of(const std::optional<GpuTask>& task) {
  return task ? task->splits : Partition();
}

std::int64_t split_of(const std::optional<CpuTask>& task) {
  return task ? static_cast<std::int64_t>(task->split) : -1;
}

// A node with one core and one GPU that has started.
TaskTracker warm_node(std::uint64_t splits, GpuSharing sharing, const Forecast& forecast = {}) {
  sharing.gpus = 1;
  TaskTracker tasks(1, {{{0, splits}}}, std::move(sharing), forecast);
  tasks.set_state(0, GpuState::kReady, 0);
  return tasks;
}

const GpuSharing kFastestDevice{.gpus = 1, .splits_per_task = 1000, .use = DeviceUse::kFastest};

TEST(JobTracker, OpensWithAnEighthOfEachNodesShare) {
  const JobTracker job({{{0, 2400}}}, {{.rate = 1}, {.rate = 2}});
  EXPECT_THAT(job.opening(0).partitions, ElementsAre(Partition{0, 100}));
  EXPECT_THAT(job.opening(1).partitions, ElementsAre(Partition{100, 300}));
  EXPECT_EQ(job.opening(1).to_come, 1400);
}

TEST(JobTracker, ANodeThatGpusMayOutrunGetsOnlyWhatKeepsItBusy) {
  const std::vector<NodeDevices> devices{{4, 1}, {4, 0}};
  JobTracker job({{{0, 16'000}}}, NodeSpeeds().capacities(devices, DeviceUse::kFastest, {}));
  EXPECT_EQ(job.opening(0).partitions.at(0).size(), 1000);
  EXPECT_EQ(job.opening(1).partitions.at(0).size(), 4);
  EXPECT_EQ(job.next(1, {.rate = 4, .task_seconds = 1, .fewest = 4}, 1).splits.size(), 4);
}

TEST(JobTracker, GrantsByTheRatesThatNodesReport) {
  JobTracker job({{{0, 8000}}}, {{}, {}});
  job.next(0, {.rate = 400, .task_seconds = 1. / 400}, 1);
  const auto slow = job.next(1, {.rate = 100, .task_seconds = 1. / 100}, 5).splits.size();
  const auto fast = job.next(0, {.rate = 400, .task_seconds = 1. / 400}, 5).splits.size();
  EXPECT_NEAR(static_cast<double>(fast) / static_cast<double>(slow), 4, 0.1);
}

TEST(JobTracker, DismissesASlowNodeNearTheEndButNeverTheLast) {
  JobTracker job({{{0, 8}}}, {{}, {}});
  const Request fast{.rate = 10, .task_seconds = 0.1};
  const Request slow{.rate = 1, .task_seconds = 1};
  EXPECT_NE(job.next(0, fast, 1).splits.size(), 0);
  EXPECT_EQ(job.next(1, slow, 1).splits.size(), 0);
  Grant last;
  while (job.expects_requests()) {
    if (const Grant grant = job.next(0, slow, 2); grant.splits.size() != 0) last = grant;
  }
  EXPECT_EQ(last.splits.end, 8);
}

TEST(JobTracker, HeldSplitsGoToTheirHoldersWithoutARequest) {
  const JobTracker job({{{0, 3}, 1}, {{3, 4}, 0}, {{4, 9}, 1}}, {{}, {}});
  EXPECT_THAT(job.opening(0).partitions, ElementsAre(Partition{3, 4}));
  EXPECT_THAT(job.opening(1).partitions, ElementsAre(Partition{0, 3}, Partition{4, 9}));
  EXPECT_FALSE(job.expects_requests());
}

TEST(JobTracker, AShortPhaseIsDealtOutAtOnceByPace) {
  const JobTracker job({{{0, 100}}}, {{1, 4e5, 2.5e-6}, {1, 1e5, 1e-5}});
  EXPECT_THAT(job.opening(0).partitions, ElementsAre(Partition{0, 80}));
  EXPECT_THAT(job.opening(1).partitions, ElementsAre(Partition{80, 100}));
  EXPECT_FALSE(job.expects_requests());
}

TEST(TaskTracker, AsksOnceAndInTimeForTheAnswer) {
  TaskTracker tasks(1, {.partitions = {{0, 4}}, .may_ask = true, .answer_time = 2});
  tasks.finish(tasks.take(0).value_or(CpuTask()), 1);
  EXPECT_FALSE(tasks.start_request(1));
  EXPECT_EQ(split_of(tasks.take(1)), 1);
  const Request request = tasks.start_request(1).value_or(Request());
  EXPECT_EQ(request.rate, 1);
  EXPECT_EQ(request.backlog, 3);
  EXPECT_FALSE(tasks.start_request(1));
  tasks.cancel();
  tasks.answer({{4, 8}});
  EXPECT_TRUE(tasks.exhausted());
}

TEST(TaskTracker, AColdGpuStartsOnlyForMoreWorkThanItsStart) {
  for (const double split_seconds : {0.009, 0.011}) {
    TaskTracker tasks(1, {{{0, 103}}}, kFastestDevice, {.gpu_start = 1});
    double now = 0;
    for (int task = 0; task < 3; ++task, now += split_seconds) {
      EXPECT_EQ(tasks.start_gpu(0, std::min(now, 0.019)), false);
      tasks.finish(tasks.take(now).value_or(CpuTask()), split_seconds);
    }
    EXPECT_EQ(tasks.start_gpu(0, now), split_seconds > 0.01);
    EXPECT_FALSE(tasks.start_gpu(0, now));
    EXPECT_FALSE(tasks.take_for_gpu(0, now)) << "a start holds no task";
  }
}

TEST(TaskTracker, ALongFirstTaskStartsTheGpuBeforeItEnds) {
  TaskTracker tasks(1, {{{0, 11}}}, kFastestDevice, {.gpu_start = 1});
  EXPECT_TRUE(tasks.take(0));
  EXPECT_FALSE(tasks.start_gpu(0, 0.09));
  EXPECT_TRUE(tasks.start_gpu(0, 0.11));
}

TEST(TaskTracker, AGpuOfUnknownRateGetsAProbeAndThenWhatItCanFinish) {
  for (const double probe_seconds : {0.01, 100.0}) {
    TaskTracker tasks = warm_node(100, kFastestDevice, {.cpu_split = 1});
    const GpuTask probe = tasks.take_for_gpu(0, 0).value_or(GpuTask());
    EXPECT_EQ(probe.splits, (Partition{0, 1}));
    EXPECT_FALSE(tasks.take_for_gpu(0, 0));
    tasks.finish(probe, GpuEnding::kDone, probe_seconds);
    EXPECT_EQ(splits_of(tasks.take_for_gpu(0, probe_seconds)).size(), probe_seconds < 1 ? 8 : 0);
  }
}

TEST(TaskTracker, AProbesLaunchAndItsWaitForAThreadAreNotTheGpusRate) {
  GpuSharing sharing = kFastestDevice;
  sharing.splits_per_task = 25;
  sharing.splits_that_fit = 1000;
  TaskTracker tasks = warm_node(100, sharing, {.cpu_split = 10, .gpu_task = 1});
  const GpuTask probe = tasks.take_for_gpu(0, 0).value_or(GpuTask());
  tasks.note_running(probe, 5);
  tasks.finish(probe, GpuEnding::kDone, 6.125);
  EXPECT_DOUBLE_EQ(tasks.effort().gpus.seconds, 1.125);
  EXPECT_EQ(splits_of(tasks.take_for_gpu(0, 6.125)).size(), 32);  // as long as four launches
  EXPECT_FALSE(tasks.take_for_gpu(0, 6.125));
}

TEST(TaskTracker, ALoopOfShortPhasesComesToProbeItsGpu) {
  EXPECT_FALSE(warm_node(1, kFastestDevice).take_for_gpu(0, 0));
  EXPECT_TRUE(warm_node(1, kFastestDevice, {.earlier_runs = 1}).take_for_gpu(0, 0));
}

TEST(TaskTracker, AGpuThatHasBeenSlowIsNotProbedInAShortPhase) {
  GpuSharing sharing = kFastestDevice;
  sharing.slowness = 100;
  EXPECT_FALSE(warm_node(99, sharing).take_for_gpu(0, 0));
  EXPECT_TRUE(warm_node(100, sharing).take_for_gpu(0, 0));
}

TEST(TaskTracker, ACpuDeclinesWhatTheGpuFinishesSoonerUntilTheGpuIsOverdue) {
  GpuSharing sharing = kFastestDevice;
  sharing.splits_per_task = 5;
  TaskTracker tasks = warm_node(50, sharing, {.cpu_split = 1, .gpu_split = 0.01});
  EXPECT_EQ(splits_of(tasks.take_for_gpu(0, 0)), (Partition{0, 5}));
  EXPECT_FALSE(tasks.take(0));
  EXPECT_TRUE(tasks.may_reconsider());
  EXPECT_EQ(split_of(tasks.take(0.2)), 5);
}

TEST(TaskTracker, CpusStealResidentRunsOnlyFromAGpuThatIsBehind) {
  GpuSharing sharing = kFastestDevice;
  sharing.reserved = {{{0, 10}, 0}, {{10, 20}, 0}};
  TaskTracker even = warm_node(20, sharing, {.cpu_split = 1, .gpu_split = 1, .upload = 1});
  EXPECT_EQ(splits_of(even.take_for_gpu(0, 0)), (Partition{0, 10}));
  EXPECT_EQ(split_of(even.take(0)), 10);

  TaskTracker fast = warm_node(20, sharing, {.cpu_split = 1, .gpu_split = 0.1, .upload = 1});
  EXPECT_EQ(splits_of(fast.take_for_gpu(0, 0)), (Partition{0, 10}));
  EXPECT_FALSE(fast.take(0));
  EXPECT_EQ(splits_of(fast.take_for_gpu(0, 0)), (Partition{10, 20}));

  // The CPUs could run only a part of a run, and the rest would cross the bus again.
  const auto steals = [&](double upload_again) {
    TaskTracker node =
        warm_node(20, sharing, {.cpu_split = 1, .gpu_split = 0.2, .upload_again = upload_again});
    node.take_for_gpu(0, 0);
    return node.take(0).has_value();
  };
  EXPECT_TRUE(steals(0));
  EXPECT_FALSE(steals(10));
}

TEST(TaskTracker, AGpuThatHoldsMoreOfACacheTakesLessOfTheRest) {
  const GpuSharing sharing{
      .gpus = 2, .splits_per_task = 50, .use = DeviceUse::kGpus, .reserved = {{{0, 40}, 0}}};
  TaskTracker node(1, {{{0, 100}}}, sharing, {.gpu_split = 1});
  for (const int gpu : {0, 1}) node.set_state(gpu, GpuState::kReady, 0);
  EXPECT_EQ(splits_of(node.take_for_gpu(0, 0)), (Partition{0, 40}));
  EXPECT_EQ(splits_of(node.take_for_gpu(0, 0)), (Partition{40, 50}));
  EXPECT_FALSE(node.take_for_gpu(0, 0));
  EXPECT_EQ(splits_of(node.take_for_gpu(1, 0)), (Partition{50, 100}));
}

TEST(TaskTracker, HybridGivesEachKindATaskWhateverTheirRates) {
  for (const double gpu_split : {1e-6, 1e6}) {
    TaskTracker tasks = warm_node(2, {.splits_per_task = 2, .use = DeviceUse::kBoth},
                                  {.cpu_split = 1, .gpu_split = gpu_split});
    EXPECT_EQ(splits_of(tasks.take_for_gpu(0, 0)), (Partition{0, 1}));
    EXPECT_FALSE(tasks.take_for_gpu(0, 0));
    EXPECT_EQ(split_of(tasks.take(0)), 1);
  }
}

TEST(TaskTracker, CpusThatDoNotShareRunOnlyWhatIsGivenBack) {
  TaskTracker tasks = warm_node(8, {.splits_per_task = 8, .use = DeviceUse::kGpus});
  const auto next_on_gpu = [&] { return tasks.take_for_gpu(0, 0).value_or(GpuTask()); };
  EXPECT_FALSE(tasks.take(0));
  tasks.finish(next_on_gpu(), GpuEnding::kHalve, 0);
  const GpuTask first = next_on_gpu();
  EXPECT_EQ(first.splits, (Partition{0, 4}));
  tasks.finish(next_on_gpu(), GpuEnding::kGiveToCpus, 0);
  EXPECT_EQ(split_of(tasks.take(0)), 4);
  tasks.cancel(4);
  EXPECT_TRUE(tasks.exhausted());
  tasks.finish(first, GpuEnding::kGiveToCpus, 0);  // it may hold an earlier fault
  EXPECT_EQ(split_of(tasks.take(0)), 0);
}

TEST(TaskTracker, APhaseIsBriefOnlyWhileItsForecastHolds) {
  EXPECT_FALSE(TaskTracker(4, {{{0, 32}}}).is_brief(0));
  TaskTracker tasks(4, {{{0, 32}}}, {}, {.cpu_split = 1e-6});
  EXPECT_TRUE(tasks.is_brief(0));
  tasks.finish(tasks.take(0).value_or(CpuTask()), 1e-4);
  EXPECT_FALSE(tasks.is_brief(1e-4));
}

}  // namespace
}  // namespace hmr::detail
