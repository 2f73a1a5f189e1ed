// Runs one rank's share of a phase. It launches the tasks that the TaskTracker chooses, on the
// funnel's workers and the GPU executors, and reports their outcomes to the tracker. Only the
// coordinator thread calls it. A worker that finishes a task takes its next one by itself.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/seconds_since.hpp"
#include "exec/phase.hpp"
#include "sched/job_tracker.hpp"
#include "sched/task_tracker.hpp"

namespace hmr::detail {

// Of several failures, the one nearest to the start of the input is reported.
struct Failure {
  Fault fault;
  std::uint64_t split = UINT64_MAX;

  auto fields() { return std::tie(fault, split); }
};

class Dispatcher {
 public:
  struct Status {
    bool is_idle;
    bool is_exhausted;  // no task is left to start
    bool may_reconsider;
    bool has_failed;  // on this rank
    bool owes_answers;
    std::uint64_t splits_done;
  };

  Dispatcher(Engine& engine, const PhaseWork& work, Exchange& exchange, JobTracker job);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  // Waits for the running tasks, which refer to this object, even during an exception.
  ~Dispatcher();

  // Starts every task that can start. The coordinator runs tasks itself if they are too brief to be
  // worth waking a worker.
  Status dispatch();
  // Runs `PhaseWork::finish` on each slot that was used. Every task must have ended.
  void start_finishers();
  // Waits until a task has news for the coordinator, or at most for `seconds`.
  void wait();
  void wait(double seconds);

  // Returns a request for more splits. Rank 0 never returns one, since it answers its own.
  std::optional<Request> start_request();
  void take(const Grant& grant);
  Grant answer(int node, const Request& request);
  void cancel();

  // These may be called only when no task is running.
  [[nodiscard]] Counters counters() const;
  [[nodiscard]] const CounterDeltas& deltas() const { return deltas_; }
  [[nodiscard]] std::optional<Failure> failure() const {
    return failure_ ? failure_ : gpu_failure_;
  }
  // Seconds since the phase began.
  [[nodiscard]] double now() const { return seconds_since(start_); }

 private:
  void run_tasks(Slot& slot, CpuTask task, bool while_brief);
  void finish(Slot& slot);
  template <class Task>
  void attempt(std::uint64_t split, const Task& task);
  Async<> run_gpu_tasks(StreamSlot& stream_slot, GpuTask task);

  // These are called with the mutex held.
  void start_gpus(double now);
  void start_stream_slots(double now);
  void start_workers(double now, std::unique_lock<std::mutex>& lock);
  void finish_gpu_task(const GpuTask& task, const GpuOutcome& outcome);
  void note_cpu_task(const Slot& slot, std::uint64_t splits, double began, double ended);
  void note_gpu_task(const StreamSlot& stream_slot, std::uint64_t splits, double began,
                     double ended);
  void note_done(std::uint64_t splits, double seconds);
  void fail(Failure failure);
  bool may_start_task(double now);
  void release(Slot& slot);
  void wake_coordinator();
  [[nodiscard]] bool is_idle() const { return idle_.size() == used_.size() && tasks_.is_idle(); }

  Engine& engine_;
  const PhaseWork& work_;
  Exchange& exchange_;
  int gpus_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  report::Recorder* recorder_;  // null unless the job is recorded
  std::uint32_t activity_;

  std::mutex mutex_;  // guards all that follows
  std::condition_variable changed_;
  bool has_news_ = false;
  JobTracker job_;
  TaskTracker tasks_;
  std::vector<Slot*> idle_;
  std::vector<bool> used_;
  bool has_woken_workers_ = false;
  std::uint64_t gpu_tasks_ = 0;
  std::uint64_t splits_done_ = 0;
  double longest_task_ = 0;
  CounterDeltas deltas_;  // of the tasks that have succeeded
  std::optional<Failure> failure_;
  std::optional<Failure> gpu_failure_;  // reported unless the CPUs fail on the same task
  bool is_cancelled_ = false;
};

}  // namespace hmr::detail
