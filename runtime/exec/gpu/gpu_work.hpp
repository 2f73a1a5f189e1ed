// Whether GPUs take part in a phase, and what they run there.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "exchange/exchange.hpp"
#include "exec/engine.hpp"
#include "gpu/device_step.hpp"
#include "gpu/residency.hpp"
#include "sched/forecast.hpp"
#include "sched/task_tracker.hpp"

namespace hmr::detail {

// Whether a kernel's fault has ended CUDA for this process.
bool has_cuda_faulted();

struct GpuWork {
  GpuSharing sharing;
  std::vector<SourceLine> lambdas{};  // to blame for a fault
  // Runs on a feeder. It sends nothing unless it succeeds, so the task can be run again.
  std::function<Async<>(Partition, StreamSlot&, Exchange&)> run{};
  // Only a later phase hands its tasks to the CPUs. In the phase of the fault they would meet the
  // same bad access, and crash.
  bool follows_fault = has_cuda_faulted();
};

struct GpuOutcome {
  GpuEnding ending;
  CounterDeltas deltas{};
  std::optional<Fault> fault{};
  bool is_fatal = false;  // the phase must fail, and no CPU may repeat the task
};

// Never throws. A task in which a lambda fails goes to the CPUs, which can say on which record.
// One that has failed at a bad index does not, since a CPU would read past the end.
Async<GpuOutcome> attempt_on_gpu(const GpuWork& work, Partition task, StreamSlot& stream_slot,
                                 Exchange& exchange);

// How many splits a task of up to `task_bytes` may have, given the memory of this rank's GPUs.
std::uint64_t splits_that_fit(const Engine& engine, std::uint64_t split_bytes,
                              std::uint64_t task_bytes);

// Tasks of up to `most` splits, but enough of them for every lane of the job.
GpuSharing share_with_gpus(const Engine& engine, DeviceUse use, std::uint64_t splits,
                           std::uint64_t most);

// Keeps the pieces that this rank's GPUs hold for those GPUs. They have no copy to overlap, so
// small runs are joined into tasks of up to `most`.
void reserve_resident(GpuSharing& sharing, const StoredBatches& stored, int rank, Partition window,
                      std::uint64_t most);

}  // namespace hmr::detail
