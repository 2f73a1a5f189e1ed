#include "sched/task_tracker.hpp"

namespace hmr::detail {

TaskTracker::TaskTracker(int workers, const std::vector<Partition>& opening, bool more_on_demand)
    : workers_(workers), supply_(more_on_demand ? Supply::kOpen : Supply::kEnded) {
  for (const Partition partition : opening) add(partition);
}

std::optional<std::uint64_t> TaskTracker::take() {
  if (queue_.empty()) return std::nullopt;
  const std::uint64_t split = queue_.front().begin++;
  if (queue_.front().size() == 0) queue_.pop_front();
  --waiting_;
  return split;
}

bool TaskTracker::start_request() {
  if (supply_ != Supply::kOpen || waiting_ > workers_) return false;
  supply_ = Supply::kRequested;
  return true;
}

void TaskTracker::answer(std::optional<Partition> partition) {
  if (supply_ != Supply::kRequested) return;  // cancelled meanwhile
  supply_ = partition ? Supply::kOpen : Supply::kEnded;
  if (partition) add(*partition);
}

void TaskTracker::cancel() {
  queue_.clear();
  waiting_ = 0;
  supply_ = Supply::kEnded;
}

void TaskTracker::add(Partition partition) {
  queue_.push_back(partition);
  waiting_ += partition.size();
  ++partitions_;
}

}  // namespace hmr::detail
