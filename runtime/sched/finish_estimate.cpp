#include "sched/finish_estimate.hpp"

#include <algorithm>
#include <limits>

namespace hmr::detail {
namespace {

// Returns the time at which all participating devices end together. A device that is busy beyond
// that time is left out, which makes the time earlier.
double common_end(const std::vector<FinishEstimate::Device>& gpus,
                  const FinishEstimate::Device* cpus, double splits) {
  for (double end = std::numeric_limits<double>::infinity();;) {
    double rate = 0;
    double owed = splits;
    const auto count = [&](const FinishEstimate::Device& device) {
      if (device.free_in > end) return;
      rate += 1 / device.split;
      owed += device.free_in / device.split;
    };
    std::ranges::for_each(gpus, count);
    if (cpus != nullptr) count(*cpus);
    if (rate == 0 || owed / rate >= end) return end;
    end = owed / rate;
  }
}

}  // namespace

double FinishEstimate::on_gpus(double splits) const { return common_end(gpus, nullptr, splits); }

// Cores help only if there is time for a whole split.
double FinishEstimate::on_all(double splits) const {
  return std::min(on_gpus(splits), std::max(common_end(gpus, &cpus, splits), core_split));
}

}  // namespace hmr::detail
