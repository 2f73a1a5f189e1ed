// The lower level of scheduling: cuts a node's partitions into tasks, and says when to ask for
// another. A CPU's task is one split, and a GPU's a run of them. It has no clock, thread or socket.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "sched/partition.hpp"

namespace hmr::detail {

// Splits whose data one GPU already has.
struct Reservation {
  Partition splits;
  int gpu;
};

struct GpuSharing {
  int gpus = 0;
  std::uint64_t splits_per_task = 1;
  bool with_cpus = true;
  // Where both kinds take part, each gets a task. A node that starts with one split must pick.
  bool gpu_first = true;
  std::vector<Reservation> reserved{};  // ascending, and each within one partition of the opening
};

class TaskTracker {
 public:
  TaskTracker(int workers, const std::vector<Partition>& opening, bool more_on_demand,
              GpuSharing sharing = {});

  // The split that a free CPU worker should run next.
  std::optional<std::uint64_t> take();
  std::optional<Partition> take_for_gpu(int gpu);
  // Takes back what a GPU has not finished: for it to try again in two halves, or for the CPUs.
  void halve(Partition task, int gpu);
  void give_to_cpus(Partition task);

  // True once for each request to make. It comes before the workers run dry, to hide the trip.
  bool start_request();
  // The job tracker's answer; empty if it has no more.
  void answer(std::optional<Partition> partition);
  // Drops every task that has not started, but for what a GPU gives back from before `failed`:
  // that may hold an earlier fault.
  void cancel(std::uint64_t failed = 0);

  [[nodiscard]] bool has_cpu_task() const {
    return !given_back_.empty() || (sharing_.with_cpus && waiting_ != 0);
  }
  [[nodiscard]] bool exhausted() const;
  [[nodiscard]] std::uint64_t partitions() const { return partitions_; }

 private:
  enum class Supply : std::uint8_t { kOpen, kRequested, kEnded };

  void add(Partition partition);
  Partition cut(std::uint64_t size);

  std::uint64_t appetite_;  // the splits that all devices take at once
  Supply supply_;
  GpuSharing sharing_;
  std::deque<Partition> queue_;  // for any device
  std::uint64_t waiting_ = 0;    // splits in the queue
  std::vector<std::deque<Partition>> reserved_;
  std::set<std::uint64_t> given_back_;
  std::optional<std::uint64_t> failed_;
  bool cpu_has_worked_ = false;
  bool gpu_has_worked_ = false;
  std::uint64_t partitions_;
};

}  // namespace hmr::detail
