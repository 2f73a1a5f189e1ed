// The hardware's rates, as calibration measures them. Times are in seconds, and rates in bytes a
// second.
#pragma once

namespace hmr::detail {

struct GpuRates {
  double start = 0;   // of creating the context and the first launch
  double task = 0;    // the launches and waits of a task that has nothing to do
  double bus = 0;     // from pinned memory to the device
  double kernel = 0;  // of the simplest kernel, which no stage can beat
};

struct LinkRates {
  double round_trip = 0;
  double bandwidth = 0;
};

}  // namespace hmr::detail
