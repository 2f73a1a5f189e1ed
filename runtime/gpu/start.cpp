#include "gpu/start.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/fault.hpp"
#include "device/variants.hpp"

namespace hmr::detail {

bool start_gpu(GpuLane& lane) {
  Gpu& gpu = lane.gpu();
  if (std::exchange(gpu.is_attached, true)) return !gpu.has_failed;
  try {
    gpu.driver.attach(gpu.ordinal, gpu.peers, device_stack_bytes());
  } catch (...) {
    gpu.has_failed = true;
    print_warning(fmt::format("GPU {} cannot be used, so its tasks go to the CPUs: {}", gpu.ordinal,
                              current_fault().what));
  }
  return !gpu.has_failed;
}

}  // namespace hmr::detail
