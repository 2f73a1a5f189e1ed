#include "sched/task_tracker.hpp"

#include <algorithm>
#include <utility>

namespace hmr::detail {

TaskTracker::TaskTracker(int workers, const Opening& opening, GpuSharing sharing,
                         const Forecast& forecast)
    : workers_(workers),
      use_(sharing.gpus == 0 ? DeviceUse::kCpus : sharing.use),
      sharing_(std::move(sharing)),
      forecast_(forecast),
      answer_time_(opening.answer_time),
      cpus_(forecast),
      supply_(opening.may_ask ? Supply::kOpen : Supply::kEnded),
      to_come_(opening.to_come),
      partitions_(opening.partitions.size()) {
  for (int gpu = 0; gpu < sharing_.gpus; ++gpu) gpus_.push_back({GpuMeter(forecast)});
  if (use_ == DeviceUse::kCpus) sharing_.reserved.clear();

  Gpu* last_reserver = nullptr;
  auto next = sharing_.reserved.begin();
  for (Partition rest : opening.partitions) {
    for (; next != sharing_.reserved.end() && next->splits.end <= rest.end; ++next) {
      if (next->splits.begin < rest.begin) continue;
      queue_.add({rest.begin, next->splits.begin});
      last_reserver = &gpus_[next->gpu];
      last_reserver->reserved.push_back(next->splits);
      last_reserver->reserved_splits += next->splits.size();
      rest.begin = next->splits.end;
    }
    queue_.add(rest);
  }
  if (use_ == DeviceUse::kBoth && queue_.empty() && last_reserver != nullptr) {
    release_last_reservation(*last_reserver);
  }
}

std::optional<CpuTask> TaskTracker::take(double now) {
  std::uint64_t split = 0;
  if (!given_back_.empty()) {
    split = given_back_.cut_front(1).begin;
  } else {
    for (Gpu& gpu : gpus_) {
      if (queue_.empty() && should_release(gpu, now)) release_last_reservation(gpu);
    }
    if (!has_cpu_task() || (queue_.size() == 1 && owes_gpus_a_task())) return std::nullopt;
    const bool is_owed = use_ == DeviceUse::kBoth && !cpu_has_worked_;
    if (!is_owed && is_a_gpu_busy() && should_cpu_decline(now)) return std::nullopt;
    const bool from_back = sharing_.uploads_stay && gpu_has_worked_;
    split = (from_back ? queue_.cut_back(1) : queue_.cut_front(1)).begin;
  }
  cpu_has_worked_ = true;
  cpus_.begin(now);
  return CpuTask{split, now};
}

std::optional<GpuTask> TaskTracker::take_for_gpu(int gpu, double now) {
  GpuMeter& meter = gpus_[gpu].meter;
  if (use_ == DeviceUse::kCpus || meter.running() == kStreamSlots) return std::nullopt;
  const std::optional<GpuTask> task = choose_for_gpu(gpu, now);
  if (!task) return std::nullopt;
  gpu_has_worked_ = true;
  meter.begin(task->splits.size(), task->is_resident, now);
  return task;
}

std::optional<GpuTask> TaskTracker::choose_for_gpu(int index, double now) {
  Gpu& gpu = gpus_[index];
  const auto first_of = [&](std::deque<Partition>& own, bool is_resident) {
    const GpuTask task{own.front(), index, is_resident};
    own.pop_front();
    return task;
  };
  if (!gpu.halves.empty()) return first_of(gpu.halves, false);

  const bool is_owed = owes_gpus_a_task() && gpu.state != GpuState::kFailed;
  const std::size_t kept = is_owed ? 1 : 0;
  while (gpu.reserved.size() > kept && should_release(gpu, now)) release_last_reservation(gpu);
  if (!gpu.reserved.empty()) {
    gpu.reserved_splits -= gpu.reserved.front().size();
    return first_of(gpu.reserved, true);
  }

  if (queue_.empty()) return std::nullopt;
  std::uint64_t size = weighs_devices() ? task_size(gpu, now) : size_among_gpus(gpu, now);
  if (use_ == DeviceUse::kBoth && !cpu_has_worked_) size = std::min(size, queue_.size() - 1);
  if (size == 0 && (!is_owed || has_reservations())) return std::nullopt;
  return GpuTask{queue_.cut_front(std::max<std::uint64_t>(size, 1)), index, false};
}

void TaskTracker::finish(const GpuTask& task, GpuEnding ending, double now) {
  Gpu& gpu = gpus_[task.gpu];
  const auto [begin, end] = task.splits;
  gpu.meter.end(end - begin, task.is_resident, ending == GpuEnding::kDone, now);
  if (ending == GpuEnding::kHalve && !failed_) {
    const std::uint64_t middle = begin + (end - begin) / 2;
    gpu.halves.push_front({middle, end});
    gpu.halves.push_front({begin, middle});
  } else if (ending != GpuEnding::kDone) {
    given_back_.add({begin, std::clamp(failed_.value_or(end), begin, end)});
  }
}

bool TaskTracker::start_gpu(int gpu, double now) {
  if (!weighs_devices() || gpus_[gpu].state != GpuState::kCold || queue_.empty()) return false;
  if (use_ == DeviceUse::kFastest && !is_worth_a_start(now)) return false;
  gpus_[gpu].state = GpuState::kStarting;
  return true;
}

void TaskTracker::set_state(int gpu, GpuState state, double now) {
  if (state <= gpus_[gpu].state) return;
  if (gpus_[gpu].state < GpuState::kReady) gpus_[gpu].meter.restart(now);
  gpus_[gpu].state = state;
}

std::optional<Request> TaskTracker::start_request(double now) {
  if (supply_ != Supply::kOpen) return std::nullopt;
  const Request request = progress(now);
  const auto waiting = static_cast<double>(queue_.size());
  if (waiting > request.rate * answer_time_) return std::nullopt;
  supply_ = Supply::kRequested;
  return request;
}

void TaskTracker::answer(const Grant& grant) {
  if (supply_ != Supply::kRequested) return;  // cancelled meanwhile
  supply_ = grant.splits.size() != 0 ? Supply::kOpen : Supply::kEnded;
  to_come_ = grant.to_come;
  queue_.add(grant.splits);
  if (grant.splits.size() != 0) ++partitions_;
}

void TaskTracker::cancel(std::uint64_t failed) {
  failed_ = std::min(failed, failed_.value_or(failed));
  given_back_.drop_from(*failed_);
  for (Gpu& gpu : gpus_) {
    gpu.reserved.clear();
    gpu.reserved_splits = 0;
    gpu.halves.clear();
  }
  queue_ = {};
  supply_ = Supply::kEnded;
}

NodeEffort TaskTracker::effort() const {
  NodeEffort effort{cpus_.effort(), {}};
  for (const Gpu& gpu : gpus_) effort.gpus += gpu.meter.effort();
  return effort;
}

// A run is released whole, since a GPU cannot use a part of one without a new copy.
void TaskTracker::release_last_reservation(Gpu& gpu) {
  queue_.add(gpu.reserved.back());
  gpu.reserved_splits -= gpu.reserved.back().size();
  gpu.reserved.pop_back();
}

bool TaskTracker::has_unstarted() const {
  return !queue_.empty() || !given_back_.empty() || std::ranges::any_of(gpus_, [](const Gpu& gpu) {
    return !gpu.reserved.empty() || !gpu.halves.empty();
  });
}

bool TaskTracker::has_reservations() const {
  return std::ranges::any_of(gpus_, [](const Gpu& gpu) { return !gpu.reserved.empty(); });
}

bool TaskTracker::is_a_gpu_busy() const {
  return std::ranges::any_of(gpus_, [](const Gpu& gpu) { return gpu.meter.running() != 0; });
}

bool TaskTracker::owes_gpus_a_task() const {
  if (use_ != DeviceUse::kBoth || gpu_has_worked_) return false;
  const bool spares_one =
      cpu_has_worked_ || sharing_.gpu_first || queue_.size() > 1 || has_reservations();
  return spares_one &&
         std::ranges::any_of(gpus_, [](const Gpu& gpu) { return gpu.state != GpuState::kFailed; });
}

}  // namespace hmr::detail
