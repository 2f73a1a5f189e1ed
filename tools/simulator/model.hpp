// The machines and the work that are simulated. Times are in seconds. The defaults are assumptions
// about a present-day cluster, not measurements of one.
#pragma once

#include <cstdint>
#include <vector>

namespace hmr::simulator {

struct NodeModel {
  int cores = 16;
  int gpus = 0;
  // A straggler's tasks take this many times as long, if they begin after `slow_from`.
  double slowdown = 1;
  double slow_from = 0;
};

struct Machine {
  std::vector<NodeModel> nodes;

  double latency = 2e-6;
  double bandwidth = 12.5e9;  // bytes a second, of each node's link
  // What a coordinator spends: to send or receive a frame, to copy a byte, and to unpack, sort and
  // use one element of a list that covers the cluster.
  double per_frame = 2e-6;
  double per_byte = 1 / 5e9;
  double per_element = 200e-9;
  double wake = 30e-6;  // of a thread that sleeps

  double gpu_start = 0.5;
  double gpu_task = 30e-6;
  double bus = 25e9;         // bytes a second; an upload overlaps the kernels of other tasks
  double gpu_memory = 2e12;  // bytes a second, which no kernel beats
  bool gpus_have_started = false;
};

enum class Output : std::uint8_t { kFold, kCache, kShuffle };

struct Work {
  std::uint64_t bytes;
  // Bytes a second.
  double core_rate;
  double gpu_rate = 0;

  bool reads_cache = false;  // which starts in equal parts, on the hosts
  Output output = Output::kFold;
  std::uint64_t keys = 0;  // of a shuffle: how many each worker's table ends with
  double jitter = 0.1;     // a split's time is drawn evenly from within this part of its mean
};

}  // namespace hmr::simulator
