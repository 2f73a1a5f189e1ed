#include "engine/phase.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "gpu/start.hpp"
#include "sched/job_tracker.hpp"
#include "sched/task_tracker.hpp"

namespace hmr::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The coordinator shares a core with a worker, so it sleeps between polls: briefly while there is
// traffic, and longer when there has been none.
constexpr Clock::duration kShortestNap = 50us;
constexpr Clock::duration kLongestNap = 1ms;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

enum Signal : std::uint8_t { kRequest, kGrant, kDismiss, kCancel };

struct Report {
  Counters counters;
  std::optional<Fault> fault;
  std::uint64_t failed_split = UINT64_MAX;

  auto fields() { return std::tie(counters, fault, failed_split); }
};

std::vector<NodeCapacity> capacities(const Engine& engine, const PhaseWork& work) {
  std::vector<NodeCapacity> nodes;
  for (const RankStats& rank : engine.ranks()) {
    const int gpus = work.gpu ? static_cast<int>(rank.gpus.size()) : 0;
    nodes.push_back({.devices = rank.cpu_groups + gpus, .workers = rank.threads});
  }
  return nodes;
}

GpuSharing sharing_of(const Engine& engine, const PhaseWork& work, const JobTracker& job) {
  if (!work.gpu) return {};
  GpuSharing sharing = work.gpu->sharing;
  for (int rank = 0; rank < engine.rank(); ++rank) {
    sharing.gpu_first &= engine.ranks()[rank].gpus.empty() || job.opening(rank).empty();
  }
  return sharing;
}

class Phase {
 public:
  Phase(Engine& engine, const PhaseWork& work)
      : engine_(engine),
        work_(work),
        port_(engine.channel()),
        exchange_(engine.channel(), engine.tuning().backlog_bytes, work.carriage),
        job_(work.splits, capacities(engine, work)),
        tasks_(engine.ranks()[engine.rank()].threads, job_.opening(engine.rank()),
               job_.has_partitions(), sharing_of(engine, work, job_)),
        used_(engine.funnel().slots().size()),
        busy_lanes_(work.gpu ? engine.feeders().size() : 0),
        counted_until_(busy_lanes_.size()) {
    for (Slot& slot : engine.funnel().slots()) idle_.push_back(&slot);
    std::ranges::reverse(idle_);
  }
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;

  // Tasks refer to this object, so even an exception on the coordinator waits for them.
  ~Phase() {
    std::unique_lock lock(mutex_);
    cancel();
    changed_.wait(lock, [&] { return all_idle(); });
  }

  PhaseResult run() {
    const auto start = Clock::now();
    coordinate_until([&] { return tasks_.exhausted() && all_idle(); });
    report_.counters.sent_while_mapping = exchange_.sent_bytes();
    start_finishers();
    coordinate_until([&] { return all_idle() && exchange_.all_delivered() && !owes_answers(); });
    for (Feeder& feeder : engine_.feeders()) {
      report_.counters.traffic += feeder.take_traffic();
      report_.counters.gpus_started += feeder.take_start() ? 1 : 0;
    }
    if (!report_.fault) report_.fault = gpu_fault_;
    report_.counters.partitions = tasks_.partitions();
    report_.counters.sent_bytes = exchange_.sent_bytes();
    report_.counters.shared_bytes = exchange_.shared_bytes();
    report_.counters.filed_bytes = exchange_.filed_bytes();
    if (work_.tally) work_.tally(report_.counters);
    const Counters total = conclude(all_gather(engine_.channel(), report_), Clock::now() - start);
    return {exchange_.take_inbox(), total};
  }

 private:
  // On the coordinator.

  template <class Done>
  void coordinate_until(const Done& done) {
    for (Clock::duration nap = kShortestNap;; nap = std::min(2 * nap, kLongestNap)) {
      bool moved = engine_.channel().poll();
      moved |= exchange_.pump();
      std::unique_lock lock(mutex_);
      talk_to_trackers();
      start_lanes();
      start_workers();
      if (done()) return;
      if (engine_.size() == 1) {
        changed_.wait(lock);
      } else if (moved) {
        nap = kShortestNap / 2;
      } else {
        changed_.wait_for(lock, nap);
      }
    }
  }

  void talk_to_trackers() {
    while (const std::optional<Message> message = port_.receive()) {
      const auto [signal, begin, end] = message->words;
      switch (static_cast<Signal>(signal)) {
        case kRequest: answer(message->peer); break;
        case kGrant: tasks_.answer(Partition{begin, end}); break;
        case kDismiss: tasks_.answer(std::nullopt); break;
        case kCancel: cancel(); break;
      }
    }
    if (engine_.rank() == 0) {
      serve_own_request();
    } else if (tasks_.start_request()) {
      port_.send(Lane::kControl, {0, {kRequest}});
    }
    if (std::exchange(must_announce_failure_, false)) {
      for (int rank = 0; rank < engine_.size(); ++rank) {
        if (rank != engine_.rank()) port_.send(Lane::kControl, {rank, {kCancel}});
      }
    }
  }

  void answer(int node) {
    if (const std::optional<Partition> partition = job_.next(node)) {
      port_.send(Lane::kControl, {node, {kGrant, partition->begin, partition->end}});
    } else {
      port_.send(Lane::kControl, {node, {kDismiss}});
    }
  }

  [[nodiscard]] bool owes_answers() const {
    return engine_.rank() == 0 && !cancelled_ && job_.expects_requests();
  }

  void start_workers() {
    while (!idle_.empty()) {
      const std::optional<std::uint64_t> split = next_task();
      if (!split) return;
      Slot& slot = *idle_.back();
      idle_.pop_back();
      used_[slot.index] = true;
      engine_.funnel().launch(slot, [this, &slot, first = *split] { run_tasks(slot, first); });
    }
  }

  // In turns, so that a few tasks spread over all the GPUs.
  void start_lanes() {
    for (std::size_t lanes = 1; lanes <= Feeder::kLanes; ++lanes) {
      for (int gpu = 0; gpu < std::ssize(busy_lanes_); ++gpu) {
        const auto task = busy_lanes_[gpu] < lanes ? next_gpu_task(gpu) : std::nullopt;
        if (!task) continue;
        ++busy_lanes_[gpu];
        engine_.feeders()[gpu].launch(
            [this, first = *task](GpuLane& lane) { return run_gpu_tasks(lane, first); });
      }
    }
  }

  void start_finishers() {
    const std::scoped_lock lock(mutex_);
    if (!work_.finish || cancelled_) return;
    std::erase_if(idle_, [&](Slot* slot) {
      if (used_[slot->index]) engine_.funnel().launch(*slot, [this, slot] { finish(*slot); });
      return used_[slot->index];
    });
  }

  // Of several faults, the one nearest to the start of the input is the one to fix first.
  Counters conclude(const std::vector<Report>& reports, std::chrono::duration<double> elapsed) {
    std::vector<Counters> counters(reports.size());
    std::ranges::transform(reports, counters.begin(), &Report::counters);
    engine_.stats().add(work_.label, counters, elapsed.count());
    const Report& first = *std::ranges::min_element(reports, {}, [](const Report& report) {
      return std::pair(!report.fault, report.failed_split);
    });
    if (first.fault) first.fault->raise();
    Counters total;
    for (const Counters& each : counters) total += each;
    return total;
  }

  // On a worker.

  // Keeps the slot for as long as there are tasks, and gives it up rather than wait.
  void run_tasks(Slot& slot, std::uint64_t split) {
    while (true) {
      const auto start = Clock::now();
      attempt(split, [&] { work_.run(split, slot, exchange_); });
      const double seconds = seconds_since(start);
      const std::scoped_lock lock(mutex_);
      report_.counters.cpu_effort += {seconds, 1};
      const std::optional<std::uint64_t> next = next_task();
      if (!next) return release(slot);
      if (!idle_.empty() && tasks_.has_cpu_task()) changed_.notify_one();
      split = *next;
    }
  }

  void finish(Slot& slot) {
    attempt(UINT64_MAX, [&] { work_.finish(slot, exchange_); });
    const std::scoped_lock lock(mutex_);
    release(slot);
  }

  template <class Task>
  void attempt(std::uint64_t split, const Task& task) {
    try {
      task();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      fail(split, current_fault());
    }
  }

  // On a feeder.

  Async<> run_gpu_tasks(GpuLane& lane, Partition task) {
    const int gpu = lane.gpu().index;
    start_gpu(lane);
    while (true) {
      const auto start = Clock::now();
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): lanes start only if there is GPU work
      const GpuOutcome outcome = co_await attempt_on_gpu(*work_.gpu, task, lane, exchange_);
      const std::scoped_lock lock(mutex_);
      const auto counted = std::exchange(counted_until_[gpu], Clock::now());
      report_.counters.gpu_effort += {seconds_since(std::max(start, counted)),
                                      outcome.next == GpuOutcome::kDone ? task.size() : 0};
      settle(outcome, task, gpu);
      changed_.notify_one();
      const std::optional<Partition> next = next_gpu_task(gpu);
      if (!next) {
        --busy_lanes_[gpu];
        co_return;
      }
      task = *next;
    }
  }

  void settle(const GpuOutcome& outcome, Partition task, int gpu) {
    switch (outcome.next) {
      case GpuOutcome::kDone: ++report_.counters.gpu_tasks; break;
      case GpuOutcome::kHalve: tasks_.halve(task, gpu); break;
      case GpuOutcome::kGiveToCpus:
        tasks_.give_to_cpus(task);
        if (!gpu_fault_) gpu_fault_ = outcome.fault;
        break;
      case GpuOutcome::kFail: fail(task.begin, outcome.fault.value_or(Fault())); break;
    }
  }

  // With the mutex held, on any.

  void fail(std::uint64_t split, Fault fault) {
    if (!report_.fault || split < report_.failed_split) {
      report_.fault = std::move(fault);
      report_.failed_split = split;
    }
    must_announce_failure_ |= !cancelled_;
    cancel(split);
  }

  std::optional<Partition> next_gpu_task(int gpu) {
    return may_start_task() ? tasks_.take_for_gpu(gpu) : std::nullopt;
  }

  std::optional<std::uint64_t> next_task() {
    const std::optional<std::uint64_t> split = may_start_task() ? tasks_.take() : std::nullopt;
    if (split) ++report_.counters.cpu_tasks;
    return split;
  }

  bool may_start_task() {
    if (exchange_.is_congested()) return false;
    if (engine_.rank() == 0) serve_own_request();
    return true;
  }

  void serve_own_request() {
    while (tasks_.start_request()) tasks_.answer(job_.next(0));
  }

  void release(Slot& slot) {
    idle_.push_back(&slot);
    changed_.notify_one();
  }

  void cancel(std::uint64_t failed_split = 0) {
    cancelled_ = true;
    tasks_.cancel(failed_split);
  }

  [[nodiscard]] bool all_idle() const {
    return idle_.size() == used_.size() &&
           std::ranges::all_of(busy_lanes_, [](std::size_t lanes) { return lanes == 0; });
  }

  Engine& engine_;
  const PhaseWork& work_;
  Port port_;
  Exchange exchange_;

  std::mutex mutex_;  // guards all that follows
  std::condition_variable changed_;
  JobTracker job_;
  TaskTracker tasks_;
  std::vector<Slot*> idle_;
  std::vector<bool> used_;
  std::vector<std::size_t> busy_lanes_;  // by GPU
  std::vector<Clock::time_point> counted_until_;
  Report report_;
  std::optional<Fault> gpu_fault_;  // it stands if the CPUs do not meet it again
  bool cancelled_ = false;
  bool must_announce_failure_ = false;
};

}  // namespace

PhaseResult run_phase(Engine& engine, const PhaseWork& work) { return Phase(engine, work).run(); }

}  // namespace hmr::detail
