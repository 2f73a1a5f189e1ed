// One rank's part in a phase: it puts the task tracker's decisions into effect, on the funnel and
// the feeders, and tells it what came of them. Only the coordinator calls it; its tasks take their
// next ones by themselves.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "exec/phase.hpp"
#include "sched/job_tracker.hpp"
#include "sched/task_tracker.hpp"

namespace hmr::detail {

// Of several faults, the one nearest to the start of the input is the one to fix first.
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
    bool has_failed;  // here, rather than on another rank
    bool owes_answers;
    std::uint64_t splits_done;
  };

  Dispatcher(Engine& engine, const PhaseWork& work, Exchange& exchange, JobTracker job);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  // Tasks refer to this object, so even an exception on the coordinator waits for them.
  ~Dispatcher();

  // Starts what can start. Tasks that are too brief to wake a worker for, it runs itself.
  Status dispatch();
  // When every task has ended.
  void start_finishers();
  // Until a task has news for the coordinator; and the second no longer than `seconds`.
  void wait();
  void wait(double seconds);

  // Rank 0 answers itself, and makes no request.
  std::optional<Request> start_request();
  void take(const Grant& grant);
  Grant answer(int node, const Request& request);
  void cancel();

  // These two are for when nothing runs any more.
  [[nodiscard]] Counters counters() const;
  [[nodiscard]] const CounterDeltas& deltas() const { return deltas_; }
  [[nodiscard]] std::optional<Failure> failure() const {
    return failure_ ? failure_ : gpu_failure_;
  }
  // Seconds since the phase began.
  [[nodiscard]] double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  void run_tasks(Slot& slot, CpuTask task, bool while_brief);
  void finish(Slot& slot);
  template <class Task>
  void attempt(std::uint64_t split, const Task& task);
  Async<> run_gpu_tasks(StreamSlot& stream_slot, GpuTask task);

  // With the mutex held.
  void start_gpus(double now);
  void start_stream_slots(double now);
  void start_workers(double now, std::unique_lock<std::mutex>& lock);
  void settle(const GpuTask& task, const GpuOutcome& outcome);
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
  std::optional<Failure> gpu_failure_;  // it stands if the CPUs do not meet it again
  bool is_cancelled_ = false;
};

}  // namespace hmr::detail
