// The lower level of scheduling, which cuts a node's partitions into tasks and says when to ask for
// another partition. A CPU's task is one split, and a GPU's is a run of splits. A device gets no
// task that others would finish sooner. The tracker has no clock, thread or socket, and times are
// seconds since the phase began.
//
// Work must be offered to free stream slots before free workers. Then some task runs whenever there
// is one, whatever the rates are, because a CPU declines only while a GPU is at work.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "sched/forecast.hpp"
#include "sched/gpu_sharing.hpp"
#include "sched/gpu_state.hpp"
#include "sched/job_tracker.hpp"
#include "sched/meters.hpp"
#include "sched/split_queue.hpp"

namespace hmr::detail {

struct CpuTask {
  std::uint64_t split;
  double began;
};

struct GpuTask {
  Partition splits;
  int gpu;
  bool is_resident;
};

enum class GpuEnding : std::uint8_t { kDone, kHalve, kGiveToCpus };

class TaskTracker {
 public:
  TaskTracker(int workers, const Opening& opening, GpuSharing sharing = {},
              const Forecast& forecast = {});

  // These return the next task for a free worker, or for a free stream slot.
  std::optional<CpuTask> take(double now);
  std::optional<GpuTask> take_for_gpu(int gpu, double now);
  // Notes that the task's thread has started it, perhaps after sleeping.
  void note_running(const GpuTask& task, double now) {
    gpus_[task.gpu].meter.note_stream_slot_running(now);
  }
  void finish(const CpuTask& task, double seconds) { cpus_.end(task.began, seconds); }
  void finish(const GpuTask& task, GpuEnding ending, double now);

  // Returns true once for a cold GPU that is worth starting. No task waits for that start, unless
  // the plan demands the GPU.
  bool start_gpu(int gpu, double now);
  // A GPU is cold until this call says otherwise. Its state never goes back.
  void set_state(int gpu, GpuState state, double now);

  // Returns each request once, early enough to hide the round trip before the devices run out of
  // work.
  std::optional<Request> start_request(double now);
  void answer(const Grant& grant);
  // Drops every task that has not started. Tasks before `failed` that a GPU hands back still run,
  // since they may hold an earlier error.
  void cancel(std::uint64_t failed = 0);

  // Whether the CPUs' tasks will be over before a worker could be woken for them.
  [[nodiscard]] bool is_brief(double now) const;
  [[nodiscard]] bool has_cpu_task() const {
    return !given_back_.empty() || (use_ != DeviceUse::kGpus && !queue_.empty());
  }
  // Whether a device that was refused a task may get one merely because time passes.
  [[nodiscard]] bool may_reconsider() const { return weighs_devices() && has_unstarted(); }
  [[nodiscard]] bool exhausted() const { return supply_ == Supply::kEnded && !has_unstarted(); }
  [[nodiscard]] bool is_idle() const { return cpus_.running() == 0 && !is_a_gpu_busy(); }
  [[nodiscard]] std::uint64_t partitions() const { return partitions_; }
  [[nodiscard]] NodeEffort effort() const;

 private:
  enum class Supply : std::uint8_t { kOpen, kRequested, kEnded };

  struct Gpu {
    GpuMeter meter;
    GpuState state = GpuState::kCold;
    std::deque<Partition> reserved{};
    std::uint64_t reserved_splits = 0;
    std::deque<Partition> halves{};  // of a task that did not fit

    [[nodiscard]] bool is_rated() const { return state == GpuState::kReady && meter.is_known(); }
    // Returns the time that its running and reserved tasks still need.
    [[nodiscard]] double backlog(double now) const;
  };

  std::optional<GpuTask> choose_for_gpu(int index, double now);
  void release_last_reservation(Gpu& gpu);
  [[nodiscard]] bool weighs_devices() const {
    return use_ == DeviceUse::kBoth || use_ == DeviceUse::kFastest;
  }
  [[nodiscard]] bool has_unstarted() const;
  [[nodiscard]] bool has_reservations() const;
  [[nodiscard]] bool is_a_gpu_busy() const;
  [[nodiscard]] bool owes_gpus_a_task() const;

  // These weigh one device against the others, in task_sizes.cpp.
  struct FinishEstimate;
  [[nodiscard]] double splits_left() const;
  [[nodiscard]] FinishEstimate estimate(double now) const;
  [[nodiscard]] bool is_worth_a_start(double now) const;
  [[nodiscard]] bool should_cpu_decline(double now) const;
  [[nodiscard]] bool should_release(const Gpu& gpu, double now) const;
  [[nodiscard]] std::uint64_t task_size(const Gpu& gpu, double now) const;
  [[nodiscard]] std::uint64_t size_among_gpus(const Gpu& gpu, double now) const;
  [[nodiscard]] Request progress(double now) const;

  int workers_;
  DeviceUse use_;
  GpuSharing sharing_;
  Forecast forecast_;
  double answer_time_;

  CpuMeter cpus_;
  std::vector<Gpu> gpus_;
  SplitQueue queue_;  // for any device
  SplitQueue given_back_;
  Supply supply_;
  std::uint64_t to_come_;
  std::uint64_t partitions_;
  std::optional<std::uint64_t> failed_;
  bool cpu_has_worked_ = false;
  bool gpu_has_worked_ = false;
};

}  // namespace hmr::detail
