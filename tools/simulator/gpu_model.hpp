// A simulated GPU: a bus and a kernel queue that overlap, and the runs of a cache that it holds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

#include "sched/gpu_state.hpp"
#include "sched/partition.hpp"

namespace hmr::simulator {

struct GpuModel {
  std::optional<double> ready_at;  // empty until it is started
  double bus_free_at = 0;
  double kernels_free_at = 0;
  std::map<std::uint64_t, std::uint64_t> resident;  // the ends of runs, by their beginnings

  [[nodiscard]] detail::GpuState state(double now) const {
    if (!ready_at) return detail::GpuState::kCold;
    return now < *ready_at ? detail::GpuState::kStarting : detail::GpuState::kReady;
  }

  // Returns when it is ready.
  double start(double now, double seconds) {
    return ready_at.emplace(ready_at.value_or(now + seconds));
  }

  // Returns when the task ends.
  double run(double begin, double upload_seconds, double kernel_seconds) {
    if (upload_seconds > 0) begin = bus_free_at = std::max(begin, bus_free_at) + upload_seconds;
    return kernels_free_at = std::max(begin, kernels_free_at) + kernel_seconds;
  }

  // Returns how many must be uploaded. As in the runtime, a run is of use only as a whole, and a
  // new one replaces those that begin within it.
  std::uint64_t keep(detail::Partition splits) {
    std::uint64_t missing = splits.size();
    const auto first = resident.lower_bound(splits.begin);
    const auto last = resident.lower_bound(splits.end);
    std::uint64_t covered = splits.begin;
    for (auto run = first; run != last; ++run) {
      if (run->first < covered || run->second > splits.end) continue;
      missing -= run->second - run->first;
      covered = run->second;
    }
    resident.emplace_hint(resident.erase(first, last), splits.begin, splits.end);
    return missing;
  }
};

}  // namespace hmr::simulator
