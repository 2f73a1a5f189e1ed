// The latencies of the engine, which the trackers allow for. All are in seconds.
#pragma once

#include <algorithm>
#include <cstddef>

#include "sched/forecast.hpp"

namespace hmr::detail {

inline constexpr double kLongestNap = 1e-3;

// A coordinator shares a core with a worker, so it sleeps between polls: briefly while there is
// traffic, and longer the longer there has been none.
constexpr double nap_after(double quiet) {
  constexpr double kShortestNap = 50e-6;  // Linux lets a timer be this late anyway
  return std::clamp(quiet, kShortestNap, kLongestNap);
}

// A coordinator that only waits for other ranks has a core to itself, and sleeps for at most an
// eighth of the time that it has waited.
constexpr double wait_after(double quiet) {
  constexpr double kSpinTime = 200e-6;  // a few round trips
  return quiet < kSpinTime ? 0 : std::min(quiet / 8, kLongestNap);
}

// The longest that a node waits for a partition, when both ends sleep and all nodes ask at once.
constexpr double answer_time(const Forecast& forecast, std::size_t nodes) {
  constexpr double kPerRequest = 5e-6;  // a receive and a send through MPI, with room to spare
  return forecast.round_trip + 2 * kLongestNap + kPerRequest * static_cast<double>(nodes);
}

}  // namespace hmr::detail
