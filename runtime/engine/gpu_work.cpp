#include "engine/gpu_work.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

// Every lane needs room for a task's input, its output and what lies between.
constexpr std::uint64_t kTasksPerBudget = 4 * Feeder::kLanes;

Async<GpuOutcome> run_or_give_up(const GpuWork& work, Partition task, GpuLane& lane,
                                 Exchange& exchange) {
  GpuOutcome outcome{GpuOutcome::kGiveToCpus};
  try {
    if (!lane.gpu().has_failed) {
      lane.gpu().attach();
      co_await work.run(task, lane, exchange);
      outcome.next = GpuOutcome::kDone;
    }
  } catch (const DoesNotFit&) {
    if (task.size() > 1) outcome.next = GpuOutcome::kHalve;
  } catch (const GpuError&) {
    throw;
  } catch (...) {
    outcome.fault = current_fault();
  }
  if (outcome.next == GpuOutcome::kGiveToCpus) {
    ++lane.gpu().traffic.tasks_handed_to_cpu;
    if (work.give_up) co_await work.give_up(task, lane);
  }
  co_return outcome;
}

}  // namespace

Async<GpuOutcome> attempt_on_gpu(const GpuWork& work, Partition task, GpuLane& lane,
                                 Exchange& exchange) {
  GpuOutcome outcome{GpuOutcome::kFail};
  try {
    outcome = co_await run_or_give_up(work, task, lane, exchange);
  } catch (...) {
    // CUDA does not say which stream's kernel it was, and cannot use the context again.
    lane.gpu().has_failed = true;
    outcome.fault = {fmt::format("GPU {} failed while it ran {}: {}", lane.gpu().ordinal,
                                 name_lambdas(work.lambdas), current_fault().what),
                     {}};
  }
  lane.end_task();
  co_return outcome;
}

bool uses_gpus(const Engine& engine, std::uint64_t splits, std::uint64_t split_bytes) {
  if (engine.gpus_in_job() == 0) return false;
  return engine.devices() != Devices::kAuto ||
         (split_bytes != 0 && splits >= divide_up(engine.tuning().auto_gpu_bytes, split_bytes));
}

GpuSharing share_with_gpus(const Engine& engine, std::uint64_t splits, std::uint64_t split_bytes,
                           std::uint64_t task_bytes) {
  for (const Feeder& feeder : engine.feeders()) {
    task_bytes = std::min(task_bytes, feeder.budget() / kTasksPerBudget);
  }
  const std::uint64_t by_lanes = divide_up(splits, engine.gpus_in_job() * Feeder::kLanes);
  const std::uint64_t by_size = task_bytes / std::max<std::uint64_t>(split_bytes, 1);
  return {.gpus = static_cast<int>(engine.feeders().size()),
          .splits_per_task = std::max<std::uint64_t>(1, std::min(by_lanes, by_size)),
          .with_cpus = engine.devices() != Devices::kGpu};
}

void reserve_resident(GpuSharing& sharing, const Stored& stored, int rank, Partition window) {
  std::vector<Reservation>& reserved = sharing.reserved;
  bool any_left = false;
  for (const auto& [splits, holder] : stored.runs()) {
    if (holder != rank) continue;
    const std::uint64_t end = std::min(splits.end, window.end);
    for (std::uint64_t split = std::max(splits.begin, window.begin); split < end;) {
      const auto run = stored.residency().find(stored.entries()[split].order);
      if (!run || run->pieces > end - split) {
        any_left = true;
        ++split;
        continue;
      }
      const bool joins = !reserved.empty() && reserved.back().gpu == run->gpu &&
                         reserved.back().splits.end == split &&
                         reserved.back().splits.size() + run->pieces <= sharing.splits_per_task;
      if (!joins) reserved.push_back({{split, split}, run->gpu});
      reserved.back().splits.end = split += run->pieces;
    }
  }
  if (sharing.with_cpus && !any_left && !reserved.empty()) reserved.pop_back();
}

Async<> deliver(GpuLane& lane, const DeviceBatch& batch, std::uint64_t split, Residency* residency,
                const TakePiece& take) {
  const std::vector<Batch> pieces = co_await download(lane, batch);
  if (pieces.empty()) co_return;
  lane.gpu().in_parallel(pieces.size(), [&](std::size_t i) { take({split, i}, pieces[i]); });
  if (residency != nullptr) {
    residency->add(lane, {split, 0}, {split, pieces.size() - 1}, pieces.size(), batch);
  }
}

}  // namespace hmr::detail
