#include "engine/phase.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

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

enum Signal : std::uint8_t { kRequest, kGrant, kDismiss, kCancel };

struct Report {
  Counters counters;
  std::optional<Fault> fault;
  std::uint64_t failed_split = 0;

  auto fields() { return std::tie(counters, fault, failed_split); }
};

class Phase {
 public:
  Phase(Engine& engine, const PhaseWork& work)
      : engine_(engine),
        work_(work),
        port_(engine.channel()),
        exchange_(engine.channel(), engine.tuning().backlog_bytes),
        job_(work.splits, engine.nodes()),
        tasks_(engine.nodes()[engine.rank()].workers, job_.opening(engine.rank()),
               job_.has_partitions()),
        used_(engine.funnel().slots().size()) {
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

  Inbox run() {
    const auto start = Clock::now();
    coordinate_until([&] { return tasks_.exhausted() && all_idle(); });
    report_.counters.sent_while_mapping = exchange_.sent_bytes();
    start_finishers();
    coordinate_until([&] { return all_idle() && exchange_.all_delivered() && !owes_answers(); });
    report_.counters.partitions = tasks_.partitions();
    report_.counters.sent_bytes = exchange_.sent_bytes();
    conclude(all_gather(engine_.channel(), report_), Clock::now() - start);
    return exchange_.take_inbox();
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

  void start_finishers() {
    const std::scoped_lock lock(mutex_);
    if (!work_.finish || cancelled_) return;
    std::erase_if(idle_, [&](Slot* slot) {
      if (used_[slot->index]) engine_.funnel().launch(*slot, [this, slot] { finish(*slot); });
      return used_[slot->index];
    });
  }

  // Of several faults, the one nearest to the start of the input is the one to fix first.
  void conclude(const std::vector<Report>& reports, std::chrono::duration<double> elapsed) {
    std::vector<Counters> counters(reports.size());
    std::ranges::transform(reports, counters.begin(), &Report::counters);
    engine_.stats().add(work_.label, counters, elapsed.count());
    const Report& first = *std::ranges::min_element(reports, {}, [](const Report& report) {
      return std::pair(!report.fault, report.failed_split);
    });
    if (first.fault) first.fault->raise();
  }

  // On a worker.

  // Keeps the slot for as long as there are tasks, and gives it up rather than wait.
  void run_tasks(Slot& slot, std::uint64_t split) {
    while (true) {
      attempt(split, [&] { work_.run(split, slot, exchange_); });
      const std::scoped_lock lock(mutex_);
      const std::optional<std::uint64_t> next = next_task();
      if (!next) return release(slot);
      if (!idle_.empty() && tasks_.waiting() != 0) changed_.notify_one();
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
      if (!report_.fault || split < report_.failed_split) {
        report_.fault = current_fault();
        report_.failed_split = split;
      }
      must_announce_failure_ |= !cancelled_;
      cancel();
    }
  }

  // With the mutex held, on either.

  std::optional<std::uint64_t> next_task() {
    if (exchange_.is_congested()) return std::nullopt;
    if (engine_.rank() == 0) serve_own_request();
    const std::optional<std::uint64_t> split = tasks_.take();
    if (split) ++report_.counters.cpu_tasks;
    return split;
  }

  void serve_own_request() {
    while (tasks_.start_request()) tasks_.answer(job_.next(0));
  }

  void release(Slot& slot) {
    idle_.push_back(&slot);
    changed_.notify_one();
  }

  void cancel() {
    cancelled_ = true;
    tasks_.cancel();
  }

  [[nodiscard]] bool all_idle() const { return idle_.size() == used_.size(); }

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
  Report report_;
  bool cancelled_ = false;
  bool must_announce_failure_ = false;
};

}  // namespace

Inbox run_phase(Engine& engine, const PhaseWork& work) { return Phase(engine, work).run(); }

}  // namespace hmr::detail
