#include "sched/task_tracker.hpp"

#include <algorithm>
#include <utility>

namespace hmr::detail {

TaskTracker::TaskTracker(int workers, const std::vector<Partition>& opening, bool more_on_demand,
                         GpuSharing sharing)
    : appetite_(workers + sharing.gpus * sharing.splits_per_task),
      supply_(more_on_demand ? Supply::kOpen : Supply::kEnded),
      sharing_(std::move(sharing)),
      reserved_(sharing_.gpus),
      partitions_(opening.size()) {
  sharing_.with_cpus |= sharing_.gpus == 0;
  auto next = sharing_.reserved.begin();
  for (Partition rest : opening) {
    for (; next != sharing_.reserved.end() && next->splits.end <= rest.end; ++next) {
      add({rest.begin, next->splits.begin});
      reserved_[next->gpu].push_back(next->splits);
      rest.begin = next->splits.end;
    }
    add(rest);
  }
}

std::optional<std::uint64_t> TaskTracker::take() {
  if (!has_cpu_task()) return std::nullopt;
  cpu_has_worked_ = true;
  return given_back_.empty() ? cut(1).begin : given_back_.extract(given_back_.begin()).value();
}

std::optional<Partition> TaskTracker::take_for_gpu(int gpu) {
  const bool had_worked = std::exchange(gpu_has_worked_, true);
  if (std::deque<Partition>& own = reserved_[gpu]; !own.empty()) {
    const Partition task = own.front();
    own.pop_front();
    return task;
  }
  const bool may_take_last = cpu_has_worked_ || (!had_worked && sharing_.gpu_first);
  const std::uint64_t share =
      sharing_.with_cpus ? (waiting_ + (may_take_last ? 1 : 0)) / 2 : waiting_;
  if (share != 0) return cut(std::min(share, sharing_.splits_per_task));
  gpu_has_worked_ = had_worked;
  return std::nullopt;
}

void TaskTracker::halve(Partition task, int gpu) {
  if (failed_) return;
  const std::uint64_t middle = task.begin + task.size() / 2;
  reserved_[gpu].push_front({middle, task.end});
  reserved_[gpu].push_front({task.begin, middle});
}

void TaskTracker::give_to_cpus(Partition task) {
  const std::uint64_t end = std::min(task.end, failed_.value_or(task.end));
  for (std::uint64_t split = task.begin; split < end; ++split) given_back_.insert(split);
}

bool TaskTracker::start_request() {
  if (supply_ != Supply::kOpen || waiting_ > appetite_) return false;
  supply_ = Supply::kRequested;
  return true;
}

void TaskTracker::answer(std::optional<Partition> partition) {
  if (supply_ != Supply::kRequested) return;  // cancelled meanwhile
  supply_ = partition ? Supply::kOpen : Supply::kEnded;
  if (!partition) return;
  add(*partition);
  ++partitions_;
}

void TaskTracker::cancel(std::uint64_t failed) {
  failed_ = std::min(failed, failed_.value_or(failed));
  given_back_.erase(given_back_.lower_bound(*failed_), given_back_.end());
  for (std::deque<Partition>& own : reserved_) own.clear();
  queue_.clear();
  waiting_ = 0;
  supply_ = Supply::kEnded;
}

bool TaskTracker::exhausted() const {
  return waiting_ == 0 && supply_ == Supply::kEnded && given_back_.empty() &&
         std::ranges::all_of(reserved_, [](const auto& own) { return own.empty(); });
}

void TaskTracker::add(Partition partition) {
  if (partition.size() != 0) queue_.push_back(partition);
  waiting_ += partition.size();
}

Partition TaskTracker::cut(std::uint64_t size) {
  const Partition task = cut_front(queue_, size);
  waiting_ -= task.size();
  return task;
}

}  // namespace hmr::detail
