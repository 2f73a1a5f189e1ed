// The lower level of scheduling: cuts a node's partitions into tasks, and says when to ask for
// another. It has no clock, thread or socket.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "sched/partition.hpp"

namespace hmr::detail {

class TaskTracker {
 public:
  TaskTracker(int workers, const std::vector<Partition>& opening, bool more_on_demand);

  // The split that a free worker should run next.
  std::optional<std::uint64_t> take();
  // True once for each request to make. It comes before the workers run dry, to hide the trip.
  bool start_request();
  // The job tracker's answer; empty if it has no more.
  void answer(std::optional<Partition> partition);
  // Drops every task that has not started.
  void cancel();

  [[nodiscard]] std::uint64_t waiting() const { return waiting_; }
  [[nodiscard]] bool exhausted() const { return waiting_ == 0 && supply_ == Supply::kEnded; }
  [[nodiscard]] std::uint64_t partitions() const { return partitions_; }

 private:
  enum class Supply : std::uint8_t { kOpen, kRequested, kEnded };

  void add(Partition partition);

  std::uint64_t workers_;
  Supply supply_;
  std::deque<Partition> queue_;
  std::uint64_t waiting_ = 0;
  std::uint64_t partitions_ = 0;
};

}  // namespace hmr::detail
