// The cost model by which `auto` keeps a kind of device out of a phase, where sharing cannot pay.
#pragma once

#include <cstdint>

#include "sched/forecast.hpp"

namespace hmr::detail {

// Of all nodes together.
struct Workload {
  std::uint64_t splits = 0;
  std::uint64_t cores = 1;
  std::uint64_t gpus = 0;
  double least_gpu_split = 0;  // what the hardware allows, for as long as Forecast::gpu_split is 0
};

struct DeviceChoice {
  DeviceUse use;  // never kBoth
  // The seconds that each kind would need alone. The second is a lower bound if the GPU's rate is
  // unknown, and leaves out its start.
  double on_cpus;
  double on_gpus;
};

// Forecast::gpu_start must be next to nothing if the GPUs have started.
DeviceChoice choose_device_use(const Forecast& forecast, const Workload& workload);

}  // namespace hmr::detail
