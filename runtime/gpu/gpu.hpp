// The state that a rank keeps for one GPU between actions. While a phase runs, only that GPU's
// executor uses it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include <hmr/runtime/session.hpp>

#include "base/parallel_for.hpp"
#include "base/rates.hpp"
#include "gpu/capture_cache.hpp"
#include "gpu/driver.hpp"
#include "gpu/memory_pool.hpp"
#include "gpu/size_estimate.hpp"
#include "gpu/traffic.hpp"

namespace hmr::detail {

struct Gpu {
  Driver& driver;
  int index;               // among the rank's GPUs
  int ordinal;             // among the visible GPUs
  std::vector<int> peers;  // the ordinals of all the rank's GPUs
  Tuning tuning;
  ParallelFor in_parallel;
  std::shared_ptr<MemoryPool> pool;
  // If this is set, the GPU is calibrated when it starts, and its executor then calls this.
  std::function<void(const GpuRates&)> on_calibrated{};
  std::vector<int> readable{};  // those of the peers whose memory its kernels can read
  CaptureCache captures{};
  std::unordered_map<const DeviceKernel*, SizeEstimate> estimates{};
  Traffic traffic{};
  bool is_attached = false;
  bool has_failed = false;
};

}  // namespace hmr::detail
