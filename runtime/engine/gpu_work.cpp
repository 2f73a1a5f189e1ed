#include "engine/gpu_work.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"
#include "gpu/start.hpp"

namespace hmr::detail {
namespace {

// Every lane needs room for a task's input, its output and what lies between.
constexpr std::uint64_t kTasksPerBudget = 4 * Feeder::kLanes;

}  // namespace

Async<GpuOutcome> attempt_on_gpu(const GpuWork& work, Partition task, GpuLane& lane,
                                 Exchange& exchange) {
  Gpu& gpu = lane.gpu();
  GpuOutcome outcome{GpuEnding::kGiveToCpus};
  try {
    if (start_gpu(lane)) {
      co_await work.run(task, lane, exchange);
      outcome.ending = GpuEnding::kDone;
    }
  } catch (const DoesNotFit&) {
    if (task.size() > 1) outcome.ending = GpuEnding::kHalve;
  } catch (const GpuError& error) {
    // CUDA does not say which stream's kernel it was, and cannot use the context again.
    gpu.has_failed = true;
    outcome.is_fatal = true;
    outcome.fault = {fmt::format("GPU {} failed while it ran {}: {}", gpu.ordinal,
                                 name_lambdas(work.lambdas), error.what()),
                     {}};
  } catch (...) {
    outcome.fault = current_fault();
  }
  if (outcome.ending == GpuEnding::kGiveToCpus && !outcome.is_fatal)
    ++gpu.traffic.tasks_handed_to_cpu;
  lane.end_task();
  co_return outcome;
}

std::uint64_t splits_that_fit(const Engine& engine, std::uint64_t split_bytes,
                              std::uint64_t task_bytes) {
  for (const Feeder& feeder : engine.feeders()) {
    task_bytes = std::min(task_bytes, feeder.budget() / kTasksPerBudget);
  }
  return task_bytes / std::max<std::uint64_t>(split_bytes, 1);
}

GpuSharing share_with_gpus(const Engine& engine, DeviceUse use, std::uint64_t splits,
                           std::uint64_t most) {
  const std::uint64_t by_lanes = divide_up(splits, engine.gpus_in_job() * Feeder::kLanes);
  return {.gpus = static_cast<int>(engine.feeders().size()),
          .splits_per_task = std::max<std::uint64_t>(1, std::min(by_lanes, most)),
          .use = use};
}

void reserve_resident(GpuSharing& sharing, const Stored& stored, int rank, Partition window,
                      std::uint64_t most) {
  // The CPUs may need one of the runs, and should not be left a large one.
  if (sharing.use != DeviceUse::kGpus) most = sharing.splits_per_task;
  sharing.uploads_stay = true;
  std::vector<Reservation>& reserved = sharing.reserved;
  for (const auto& [splits, holder] : stored.runs()) {
    if (holder != rank) continue;
    const std::uint64_t end = std::min(splits.end, window.end);
    for (std::uint64_t split = std::max(splits.begin, window.begin); split < end;) {
      const auto run = stored.residency().find(stored.entries()[split].piece.order);
      if (!run || run->pieces > end - split) {
        ++split;
        continue;
      }
      const bool joins = !reserved.empty() && reserved.back().gpu == run->gpu &&
                         reserved.back().splits.end == split &&
                         reserved.back().splits.size() + run->pieces <= most;
      if (!joins) reserved.push_back({{split, split}, run->gpu});
      reserved.back().splits.end = split += run->pieces;
    }
  }
}

}  // namespace hmr::detail
