// Whole phases on the real trackers, with the events in any order and rates that mean nothing.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <variant>

#include "sched/balancer.hpp"
#include "sched/job_tracker.hpp"
#include "sched/task_tracker.hpp"

namespace hmr::detail {
namespace {

class RandomPhase {
 public:
  explicit RandomPhase(unsigned seed) : random_(seed), use_(static_cast<DeviceUse>(seed % 4)) {
    const Forecast forecast{any_time(), any_time(), any_time(),       any_time(),
                            any_time(), any_time(), any_time() / 1000};
    std::vector<NodeDevices> devices(1 + below(6));
    std::vector<NodeEffort> efforts;
    for (NodeDevices& node : devices) {
      node = {1 + below(4), seed % 8 == 2 ? 1 + below(2) : below(3)};
      efforts.push_back({{any_time() + 1e-6, 10}, {any_time() + 1e-6, node.gpus * 10UL}});
    }
    gpus_fail_ = seed % 8 != 2;
    NodeSpeeds node_speeds;
    if (below(2) == 0) node_speeds.learn(devices, efforts, forecast);
    const auto capacities = node_speeds.capacities(devices, use_, forecast);
    const bool is_stored = below(2) == 0;
    draw_holders(static_cast<int>(devices.size()), is_stored);
    if (is_stored) move(Balancer().plan(runs(), capacities, forecast));

    job_ = std::make_unique<JobTracker>(runs(), capacities, forecast);
    bool gpu_first = true;
    for (const auto [workers, gpus] : devices) {
      const Opening& opening = job_->opening(static_cast<int>(nodes_.size()));
      const GpuSharing sharing{gpus,
                               1UL + below(40),
                               use_,
                               gpu_first,
                               is_stored,
                               any_time(),
                               draw_reservations(opening, gpus),
                               1UL + below(80)};
      gpu_first &= gpus == 0 || opening.partitions.empty();
      nodes_.push_back({TaskTracker(workers, opening, sharing, forecast), workers, gpus});
    }
    times_run.resize(holders_.size());
  }

  // A node is offered work at random, and always before it would be left with nothing under way.
  void run(bool may_cancel) {
    while (!std::ranges::all_of(nodes_, &Node::is_done)) {
      now_ += below(3) == 0 ? any_time() : 0;
      const int index = below(nodes_.size());
      Node& node = nodes_[index];
      if (may_cancel && below(300) == 0) node.tasks.cancel(below(holders_.size() + 1));
      if (!node.events.empty() && below(3) != 0) {
        std::swap(node.events[below(node.events.size())], node.events.back());
        const Event event = node.events.back();
        node.events.pop_back();
        std::visit([&](const auto& each) { happen(index, each); }, event);
        continue;
      }
      offer(node);
      const auto is_start = [](const Event& event) { return std::holds_alternative<Start>(event); };
      ASSERT_TRUE(node.is_done() || !std::ranges::all_of(node.events, is_start)) << "it is stuck";
    }
    EXPECT_TRUE(may_cancel || !job_->expects_requests());
  }

  [[nodiscard]] bool owes_each_kind_a_task() const {
    return use_ == DeviceUse::kBoth && !gpus_fail_ && holders_.size() > 1;
  }

  std::vector<int> times_run;
  int cpu_tasks = 0;
  int gpu_tasks = 0;
  int moves = 0;

 private:
  struct Start {
    int gpu;
  };
  using Event = std::variant<CpuTask, GpuTask, Start, Request, Grant>;

  struct Node {
    TaskTracker tasks;
    int free_workers;
    int gpus;
    std::vector<Event> events{};  // under way

    [[nodiscard]] bool is_done() const { return tasks.exhausted() && tasks.is_idle(); }
  };

  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  // Unknown, or from a microsecond to ten seconds.
  double any_time() { return below(4) == 0 ? 0 : std::pow(10, below(71) / 10.0 - 6); }

  void draw_holders(int nodes, bool is_stored) {
    for (int runs = below(6); runs > 0; --runs) {
      const int holder = is_stored || below(4) == 0 ? below(nodes) : kAnyNode;
      holders_.insert(holders_.end(), below(below(2) == 0 ? 4 : 200), holder);
    }
  }

  void move(const std::vector<Move>& planned) {
    for (const auto& [splits, from, to] : planned) {
      ++moves;
      for (auto split = splits.begin; split < splits.end; ++split) {
        EXPECT_EQ(std::exchange(holders_.at(split), to), from);
      }
    }
  }

  [[nodiscard]] std::vector<SplitRun> runs() const {
    std::vector<SplitRun> runs;
    for (std::uint64_t split = 0; split < holders_.size(); ++split) {
      if (runs.empty() || runs.back().holder != holders_[split]) {
        runs.push_back({{split, split}, holders_[split]});
      }
      ++runs.back().splits.end;
    }
    return runs;
  }

  // Some reach beyond what the node has, as they do after a move.
  std::vector<Reservation> draw_reservations(const Opening& opening, int gpus) {
    std::vector<Reservation> reserved;
    if (gpus == 0 || opening.partitions.empty() || below(2) == 0) return reserved;
    for (auto split = opening.partitions.front().begin; split < holders_.size();) {
      const Partition run{split, split + 1 + below(30)};
      if (below(5) != 0) reserved.push_back({run, below(gpus)});
      split = run.end;
    }
    return reserved;
  }

  void offer(Node& node) {
    for (int gpu = 0; gpu < node.gpus; ++gpu) {
      if (below(8) == 0) happen(static_cast<int>(&node - nodes_.data()), Start{gpu});
      if (node.tasks.start_gpu(gpu, now_)) node.events.emplace_back(Start{gpu});
      while (const auto task = node.tasks.take_for_gpu(gpu, now_)) {
        ++gpu_tasks;
        node.events.emplace_back(*task);
      }
    }
    for (; node.free_workers != 0; --node.free_workers) {
      const std::optional<CpuTask> task = node.tasks.take(now_);
      if (!task) break;
      ++cpu_tasks;
      node.events.emplace_back(*task);
    }
    if (const auto request = node.tasks.start_request(now_)) node.events.emplace_back(*request);
  }

  void count(int node, Partition splits) {
    EXPECT_NE(splits.size(), 0);
    for (auto split = splits.begin; split < splits.end; ++split) {
      ++times_run.at(split);
      EXPECT_TRUE(holders_[split] == kAnyNode || holders_[split] == node);
    }
  }

  void happen(int node, const CpuTask& task) {
    count(node, {task.split, task.split + 1});
    nodes_[node].tasks.finish(task, now_ - task.began);
    ++nodes_[node].free_workers;
  }
  void happen(int node, const GpuTask& task) {
    auto ending = below(3) == 0 ? static_cast<GpuEnding>(below(3)) : GpuEnding::kDone;
    if (ending == GpuEnding::kHalve && task.splits.size() == 1) ending = GpuEnding::kGiveToCpus;
    if (ending == GpuEnding::kDone) count(node, task.splits);
    nodes_[node].tasks.finish(task, ending, now_);
  }
  void happen(int node, Start start) {
    const bool fails = gpus_fail_ && below(10) == 0;
    nodes_[node].tasks.set_state(start.gpu, fails ? GpuState::kFailed : GpuState::kReady, now_);
  }
  void happen(int node, const Request& request) {
    nodes_[node].events.emplace_back(job_->next(node, request, now_));
  }
  void happen(int node, const Grant& grant) { nodes_[node].tasks.answer(grant); }

  std::mt19937 random_;
  DeviceUse use_;
  bool gpus_fail_;
  std::vector<int> holders_;
  std::unique_ptr<JobTracker> job_;
  std::vector<Node> nodes_;
  double now_ = 0;
};

TEST(AnyOrderOfEvents, EverySplitRunsOnceWhereItLies) {
  int moves = 0;
  for (unsigned seed = 0; seed < 4000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomPhase phase(seed);
    phase.run(false);
    EXPECT_THAT(phase.times_run, testing::Each(1));
    EXPECT_TRUE(!phase.owes_each_kind_a_task() || (phase.cpu_tasks > 0 && phase.gpu_tasks > 0));
    moves += phase.moves;
  }
  EXPECT_GT(moves, 100);
}

TEST(AnyOrderOfEvents, ACancelledPhaseEndsAndRunsNothingTwice) {
  int cut_short = 0;
  for (unsigned seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomPhase phase(seed);
    phase.run(true);
    EXPECT_THAT(phase.times_run, testing::Each(testing::Le(1)));
    cut_short += std::ranges::count(phase.times_run, 0) != 0 ? 1 : 0;
  }
  EXPECT_GT(cut_short, 100);
}

}  // namespace
}  // namespace hmr::detail
