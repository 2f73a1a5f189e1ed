#include "sched/gpu_sharing.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"
#include "sched/gpu_state.hpp"

namespace hmr::detail {

void GpuSharing::join_reservations(std::uint64_t most) {
  // The CPUs may need one of the runs, and should not be left a large one.
  if (use != DeviceUse::kGpus) most = splits_per_task;
  for (const Reservation& next : std::exchange(reserved, {})) {
    const bool joins = !reserved.empty() && reserved.back().gpu == next.gpu &&
                       reserved.back().splits.end == next.splits.begin &&
                       reserved.back().splits.size() + next.splits.size() <= most;
    if (joins) {
      reserved.back().splits.end = next.splits.end;
    } else {
      reserved.push_back(next);
    }
  }
}

std::uint64_t splits_per_gpu_task(std::uint64_t splits, std::uint64_t gpus, std::uint64_t most) {
  return std::max<std::uint64_t>(1, std::min(divide_up(splits, gpus * kStreamSlots), most));
}

}  // namespace hmr::detail
