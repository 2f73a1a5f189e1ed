#include "gpu/start.hpp"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "base/fault.hpp"
#include "device/variants.hpp"
#include "gpu/calibrate.hpp"

namespace hmr::detail {

bool start_gpu(StreamSlot& stream_slot) {
  Gpu& gpu = stream_slot.gpu();
  if (std::exchange(gpu.is_attached, true)) return !gpu.has_failed;
  try {
    const auto start = std::chrono::steady_clock::now();
    gpu.readable = gpu.driver.attach(gpu.ordinal, gpu.peers, device_stack_bytes());
    if (gpu.on_calibrated) gpu.on_calibrated(calibrate(stream_slot, start));
  } catch (const DoesNotFit&) {
    return true;  // with no rates
  } catch (...) {
    gpu.has_failed = true;
    print_warning(fmt::format("GPU {} cannot be used, so its tasks go to the CPUs: {}", gpu.ordinal,
                              current_fault().what));
  }
  return !gpu.has_failed;
}

}  // namespace hmr::detail
