// The task tracker's policy: how much each device should take, given what the others can do. A bad
// decision here costs time, but never loses a task.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "sched/task_tracker.hpp"

namespace hmr::detail {
namespace {

// Waking workers, and being woken by them, takes about half as long.
constexpr double kBriefPhase = 200e-6;
// First tasks are slowed by page faults, so they are watched for this fraction of a GPU's start-up
// time.
constexpr double kWatchBeforeStart = 0.02;
// A GPU of unknown rate gets one split if each core has this many to run, counting earlier runs of
// the phase. Only a GPU with less than half a core's speed can then delay a first phase.
constexpr double kRoundsForProbe = 2;
// Without a forecast, a task is at most this many times what its GPU has finished, unless it is
// brief, since the finished splits may have been easy ones.
constexpr double kFastestGrowth = 8;
// A task of this many launches' time spends 3% of it on its own launch.
constexpr double kLaunchesPerTask = 32;
// Up to this length, a task that is cut in two loses more by the second launch than it gains by
// overlapping an upload with a kernel.
constexpr double kLaunchesPerBriefTask = 4;
// A resident run goes to the CPUs only for this much gain, or noise would move it back and forth.
constexpr double kLeastGainOfRelease = 0.03;

}  // namespace

// When a node's devices would finish some splits, in seconds from now, if each kept its rate.
struct TaskTracker::FinishEstimate {
  // A device is free after `free_in`, and then needs `split` for each split.
  struct Device {
    double free_in;
    double split;
  };

  double core_split = 0;  // on one core
  Device cpus{};          // all the cores as one
  std::vector<Device> gpus{};

  // Both need a GPU, and `on_all` also needs the cores' rate. Cores help only if there is time for
  // a whole split.
  [[nodiscard]] double on_gpus(double splits) const { return common_end(splits, false); }
  [[nodiscard]] double on_all(double splits) const {
    return std::min(on_gpus(splits), std::max(common_end(splits, true), core_split));
  }

  // Returns the time at which all participating devices end together. A device that is busy beyond
  // that time is left out, which makes the time earlier.
  [[nodiscard]] double common_end(double splits, bool with_cpus) const {
    for (double end = std::numeric_limits<double>::infinity();;) {
      double rate = 0;
      double owed = splits;
      const auto count = [&](const Device& device) {
        if (device.free_in > end) return;
        rate += 1 / device.split;
        owed += device.free_in / device.split;
      };
      std::ranges::for_each(gpus, count);
      if (with_cpus) count(cpus);
      if (rate == 0 || owed / rate >= end) return end;
      end = owed / rate;
    }
  }
};

double TaskTracker::Gpu::backlog(double now) const {
  const GpuPrice price = meter.price(now);
  return meter.backlog(now) + price.task * static_cast<double>(reserved.size()) +
         price.split * static_cast<double>(reserved_splits);
}

double TaskTracker::splits_left() const { return static_cast<double>(queue_.size() + to_come_); }

TaskTracker::FinishEstimate TaskTracker::estimate(double now) const {
  const double core_split = cpus_.split_seconds(now);
  const double backlog = cpus_.backlog(now) + core_split * static_cast<double>(given_back_.size());
  FinishEstimate estimate{core_split, {backlog / workers_, core_split / workers_}};
  for (const Gpu& gpu : gpus_) {
    if (!gpu.is_rated()) continue;
    const GpuPrice price = gpu.meter.price(now);
    estimate.gpus.push_back({gpu.backlog(now) + price.task, price.split + price.upload});
  }
  return estimate;
}

// A phase that outlasts its forecast is not brief for long.
bool TaskTracker::is_brief(double now) const {
  return forecast_.cpu_split > 0 && use_ != DeviceUse::kGpus && now < 2 * kBriefPhase &&
         splits_left() * cpus_.split_seconds(now) < kBriefPhase;
}

bool TaskTracker::is_worth_a_start(double now) const {
  const double rounds = splits_left() / workers_;
  const double seen = cpus_.split_seconds(now);
  const bool has_watched = now >= kWatchBeforeStart * forecast_.gpu_start;
  return rounds * (has_watched ? seen : std::min(seen, forecast_.cpu_split)) > forecast_.gpu_start;
}

bool TaskTracker::should_cpu_decline(double now) const {
  const FinishEstimate ahead = estimate(now);
  return !ahead.gpus.empty() && ahead.on_gpus(splits_left()) < ahead.core_split;
}

// Whether the GPU's last reservation should go to the CPUs.
bool TaskTracker::should_release(const Gpu& gpu, double now) const {
  if (!weighs_devices() || gpu.reserved.empty()) return false;
  if (gpu.state != GpuState::kReady) return true;
  if (!gpu.meter.is_known()) return sharing_.slowness == 0 || sharing_.slowness > 1;

  FinishEstimate ahead = estimate(now);
  if (ahead.core_split == 0) return false;
  const double backlog = gpu.backlog(now);
  const double if_kept = std::max(backlog, queue_.empty() ? 0 : ahead.on_all(splits_left()));
  const std::uint64_t splits = gpu.reserved.back().size();
  const double saved = gpu.meter.price(now).of(splits, true);
  ahead.gpus[std::count_if(gpus_.data(), &gpu, std::mem_fn(&Gpu::is_rated))].free_in -= saved;
  for (FinishEstimate::Device& each : ahead.gpus) {
    each.split += std::max(0.0, forecast_.upload_again - forecast_.upload);
  }
  const double if_released =
      std::max(backlog - saved, ahead.on_all(splits_left() + static_cast<double>(splits)));
  return if_released < (1 - kLeastGainOfRelease) * if_kept;
}

// A GPU's share is all that it can finish by the time that the others finish the rest. Each stream
// slot takes a part of that, so tasks shrink towards the end, where a wrong rate would cost most.
std::uint64_t TaskTracker::task_size(const Gpu& gpu, double now) const {
  if (gpu.state != GpuState::kReady) return 0;
  if (!gpu.meter.is_known()) {
    const double rounds = std::ceil(splits_left() / workers_);
    const bool has_time =
        rounds >= sharing_.slowness &&
        rounds * static_cast<double>(1 + forecast_.earlier_runs) >= kRoundsForProbe;
    return has_time && gpu.meter.running() == 0 ? 1 : 0;
  }
  const FinishEstimate ahead = estimate(now);
  if (ahead.core_split == 0) return 0;  // this GPU may be far slower than a core
  const GpuPrice price = gpu.meter.price(now);
  const double free_in = gpu.backlog(now) + price.task;
  const double split = price.split + price.upload;
  const double end = ahead.on_all(splits_left());
  if (free_in + split > std::max(end, ahead.core_split)) return 0;

  const double partition = (end - free_in) / split;
  const double launch = gpu.meter.splits_per_launch(now);
  const double worthwhile = kLaunchesPerTask * launch;
  const double brief = kLaunchesPerBriefTask * launch;
  double size =
      partition < 2 * worthwhile ? partition : std::max(partition / kStreamSlots, worthwhile);
  if (splits_left() - size < launch) size = splits_left();  // the rest is not worth another launch
  const double in_one_go = std::min(brief, static_cast<double>(sharing_.splits_that_fit));
  size = std::min(size, std::max(static_cast<double>(sharing_.splits_per_task), in_one_go));
  if (!gpu.meter.has_forecast()) {
    const double trusted = kFastestGrowth * static_cast<double>(gpu.meter.effort().splits);
    // Another task would only add a launch. A larger one is possible when the running task ends.
    if (trusted < std::min(size, brief) && gpu.meter.running() != 0) return 0;
    size = std::min(size, std::max(trusted, brief));
  }
  return static_cast<std::uint64_t>(std::max(std::round(size), 1.0));
}

// This applies when no CPU takes part. What a GPU takes of a cache stays there, so an uneven
// division would last.
std::uint64_t TaskTracker::size_among_gpus(const Gpu& gpu, double now) const {
  if (gpus_.size() == 1 || !std::ranges::all_of(gpus_, &Gpu::is_rated))
    return sharing_.splits_per_task;
  const GpuPrice price = gpu.meter.price(now);
  const double time = estimate(now).on_gpus(splits_left()) - gpu.backlog(now) - price.task;
  const double fewest = is_a_gpu_busy() ? 0 : 1;
  return static_cast<std::uint64_t>(std::clamp(std::ceil(time / (price.split + price.upload)),
                                               fewest,
                                               static_cast<double>(sharing_.splits_per_task)));
}

// Only this node's measurements count, since the forecast is that of an average node.
Request TaskTracker::progress(double now) const {
  Request request{.backlog = static_cast<double>(queue_.size() + given_back_.size()), .fewest = 0};
  const auto add = [&](double rate, double task_seconds, double backlog_seconds) {
    request.task_seconds =
        request.rate > 0 ? std::min(request.task_seconds, task_seconds) : task_seconds;
    request.rate += rate;
    request.backlog += rate * backlog_seconds;
  };
  if (use_ != DeviceUse::kGpus) request.fewest = workers_;
  if (cpus_.effort().splits != 0) {
    const double split = cpus_.split_seconds(now);
    add(workers_ / split, split, cpus_.backlog(now) / workers_);
  }
  for (const Gpu& gpu : gpus_) {
    if (gpu.state != GpuState::kReady || gpu.meter.effort().splits == 0) continue;
    const GpuPrice price = gpu.meter.price(now);
    add(1 / (price.split + price.upload), price.of(1, false), gpu.backlog(now));
  }
  return request;
}

}  // namespace hmr::detail
