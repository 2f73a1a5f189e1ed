// The GPUs' part of a phase.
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

// Whether a kernel's fault has made CUDA unusable for this process.
bool has_cuda_faulted();

struct GpuWork {
  GpuSharing sharing;
  std::vector<SourceLine> lambdas{};  // named in the message if a kernel faults
  // Runs on a GPU executor. It sends nothing unless it succeeds, so the task can be run again.
  std::function<Async<>(Partition, StreamSlot&, Exchange&)> run{};
  // After a fault, only later phases hand their tasks to the CPUs. In the phase of the fault, a CPU
  // would make the same bad access and crash.
  bool follows_fault = has_cuda_faulted();
};

struct GpuOutcome {
  GpuEnding ending;
  CounterDeltas deltas{};
  std::optional<Fault> fault{};
  bool is_fatal = false;  // the phase must fail, and no CPU may repeat the task
};

// Never throws. If a lambda fails, the task goes to the CPUs, which can name the record. A task
// that has failed on a bad index does not, since a CPU would read out of bounds.
Async<GpuOutcome> attempt_on_gpu(const GpuWork& work, Partition task, StreamSlot& stream_slot,
                                 Exchange& exchange);

// How many splits a task of up to `task_bytes` may have, given the memory of this rank's GPUs.
std::uint64_t splits_that_fit(const Engine& engine, std::uint64_t split_bytes,
                              std::uint64_t task_bytes);

// Plans tasks of up to `most` splits, but enough of them for every stream slot of the job.
GpuSharing share_with_gpus(const Engine& engine, DeviceUse use, std::uint64_t splits,
                           std::uint64_t most);

// Reserves the pieces that lie on one of this rank's GPUs for that GPU. They need no upload that a
// kernel could overlap, so short runs are merged into tasks of up to `most` splits.
void reserve_resident(GpuSharing& sharing, const StoredBatches& stored, int rank, Partition window,
                      std::uint64_t most);

}  // namespace hmr::detail
