// The cost model by which `auto` excludes a kind of device from a phase where sharing cannot pay.
#pragma once

#include <cstdint>

#include "sched/forecast.hpp"

namespace hmr::detail {

// The work and the devices of all nodes together.
struct Workload {
  std::uint64_t splits = 0;
  std::uint64_t cores = 1;
  std::uint64_t gpus = 0;
  double least_gpu_split = 0;  // the hardware's limit, used while Forecast::gpu_split is 0
};

struct DeviceChoice {
  DeviceUse use;  // never kBoth
  // The seconds that each kind would need alone. The second is a lower bound if the GPU's rate is
  // unknown, and leaves out its start.
  double on_cpus;
  double on_gpus;
};

// Forecast::gpu_start must be negligible if the GPUs have started.
DeviceChoice choose_device_use(const Forecast& forecast, const Workload& workload);

}  // namespace hmr::detail
