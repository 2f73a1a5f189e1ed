// A core's task is one split, so the split size decides how evenly a phase ends. It never depends
// on a measured time, or a floating-point sum would round differently in each round.
#include <algorithm>

#include "plan/passes.hpp"

namespace hmr::detail::plan {

void size_splits(Stage& stage, const PlanContext& context) {
  constexpr std::uint64_t kBesideCores = 16;
  // A split cannot be taken back from a core, and a GPU may be as fast as hundreds of cores.
  constexpr std::uint64_t kBesideGpus = 256;
  // A thousand records take longer than scheduling a task.
  constexpr std::uint64_t kLeastFineBytes = 8 << 10;

  Scan& scan = stage.scan;
  if (!scan.listed || stage.is_reproducible ||
      setting_of(stage, context, &StageConfig::split_bytes)) {
    return;
  }
  const bool may_share = context.machine.gpus != 0 && stage.maps.front().has_kernels &&
                         choice_of(stage, context, &StageConfig::devices) == Devices::kAuto;
  const std::uint64_t affordable = scan.listed->bytes() / context.machine.cores / kLeastFineBytes;
  scan.splits_per_worker =
      may_share ? std::clamp(affordable, kBesideCores, kBesideGpus) : kBesideCores;
  stage.note(scan.why,
             "grain: {} splits to a core, within the limits of a split's size, so that {}",
             scan.splits_per_worker,
             may_share ? "no GPU waits long for a core's last task" : "all cores end together");
}

}  // namespace hmr::detail::plan
