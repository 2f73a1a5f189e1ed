// Which of a phase's tasks a node's GPUs may take.
#pragma once

#include <cstdint>
#include <vector>

#include "sched/forecast.hpp"
#include "sched/partition.hpp"

namespace hmr::detail {

// Splits whose data one GPU already has.
struct Reservation {
  Partition splits;
  int gpu;
};

struct GpuSharing {
  int gpus = 0;
  std::uint64_t splits_per_task = 1;  // at most
  DeviceUse use = DeviceUse::kCpus;
  // Under kBoth each kind of device gets a task. This decides for a node that starts with one
  // split.
  bool gpu_first = true;
  // What a GPU uploads stays there. The CPUs then work from the back, so that the GPU keeps one
  // long run.
  bool uploads_stay = false;
  double slowness = 0;  // see NodeSpeeds::gpu_slowness
  // The reservations ascend. One that is not within a partition of the opening is ignored.
  std::vector<Reservation> reserved{};
  // A brief task may exceed splits_per_task up to this, since more tasks would only add launches.
  std::uint64_t splits_that_fit = 0;

  // Merges neighbouring reservations into tasks of up to `most` splits.
  void join_reservations(std::uint64_t most);
};

// Returns at most `most`, and few enough to give each stream slot of the job's GPUs a task.
std::uint64_t splits_per_gpu_task(std::uint64_t splits, std::uint64_t gpus, std::uint64_t most);

}  // namespace hmr::detail
