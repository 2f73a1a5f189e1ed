#include "exec/gpu/gpu_work.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <hmr/abi/bad_index.hpp>

#include "gpu/start.hpp"

namespace hmr::detail {
namespace {

// Every stream slot needs memory for a task's input, its output and the batches between steps.
constexpr std::uint64_t kTasksPerBudget = 4 * kStreamSlots;

}  // namespace

bool has_cuda_faulted() { return hmr_cuda_driver != nullptr && hmr_cuda_driver()->has_faulted(); }

Async<GpuOutcome> attempt_on_gpu(const GpuWork& work, Partition task, StreamSlot& stream_slot,
                                 Exchange& exchange) {
  Gpu& gpu = stream_slot.gpu();
  GpuOutcome outcome{GpuEnding::kGiveToCpus};
  gpu.has_failed |= work.follows_fault;
  try {
    if (start_gpu(stream_slot)) {
      co_await work.run(task, stream_slot, exchange);
      outcome.ending = GpuEnding::kDone;
    }
  } catch (const DoesNotFit&) {
    if (task.size() > 1) outcome.ending = GpuEnding::kHalve;
  } catch (const GpuError& error) {
    // CUDA does not say which stream's kernel has faulted, nor even on which GPU.
    gpu.has_failed = true;
    outcome.is_fatal = true;
    outcome.fault = {fmt::format("GPU {} failed while it ran {}: {}", gpu.ordinal,
                                 name_lambdas(work.lambdas), error.what()),
                     {}};
  } catch (...) {
    outcome.fault = current_fault();
    outcome.is_fatal = outcome.fault->what.starts_with(HMR_BAD_INDEX_MESSAGE);
  }
  if (outcome.ending == GpuEnding::kGiveToCpus && !outcome.is_fatal) {
    ++gpu.traffic.tasks_handed_to_cpu;
  }
  outcome.deltas = std::exchange(stream_slot.deltas(), {});
  stream_slot.end_task();
  co_return outcome;
}

std::uint64_t splits_that_fit(const Engine& engine, std::uint64_t split_bytes,
                              std::uint64_t task_bytes) {
  for (const GpuExecutor& gpu_executor : engine.gpu_executors()) {
    task_bytes = std::min(task_bytes, gpu_executor.budget() / kTasksPerBudget);
  }
  return task_bytes / std::max<std::uint64_t>(split_bytes, 1);
}

GpuSharing share_with_gpus(const Engine& engine, DeviceUse use, std::uint64_t splits,
                           std::uint64_t most) {
  return {.gpus = static_cast<int>(engine.gpu_executors().size()),
          .splits_per_task = splits_per_gpu_task(splits, engine.gpus_in_job(), most),
          .use = use,
          .splits_that_fit = most};
}

void reserve_resident(GpuSharing& sharing, const StoredBatches& stored, int rank, Partition window,
                      std::uint64_t most) {
  sharing.uploads_stay = true;
  for (const auto& [splits, holder] : stored.runs()) {
    if (holder != rank) continue;
    const std::uint64_t end = std::min(splits.end, window.end);
    for (std::uint64_t split = std::max(splits.begin, window.begin); split < end;) {
      const auto run = stored.residency().find(stored.entries()[split].piece.order);
      const std::uint64_t first = split;
      split = run ? stored.entries().split_after(run->last, split, end) : split + 1;
      const bool is_whole = run && run->first == stored.entries()[first].piece.order &&
                            run->last == stored.entries()[split - 1].piece.order;
      if (is_whole) sharing.reserved.push_back({{first, split}, run->gpu});
    }
  }
  sharing.join_reservations(most);
}

}  // namespace hmr::detail
