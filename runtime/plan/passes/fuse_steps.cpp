// Fuses the steps on both sides of a type-erased Dataset into one task, which stores nothing
// between them.
#include <utility>

#include "base/settings.hpp"
#include "plan/passes.hpp"

namespace hmr::detail::plan {

void fuse_steps(Stage& stage, const PlanContext& context) {
  // Storing the records between a CPU's step and a GPU's seldom pays, so that is done only if the
  // user demands a GPU.
  const bool keeps_kinds_apart = demands_gpu(choice_of(stage, context, &StageConfig::devices));

  std::vector<Work> fused;
  for (Work& map : stage.maps) {
    if (fused.empty() || (keeps_kinds_apart && map.has_kernels != fused.back().has_kernels)) {
      fused.push_back(std::move(map));
      continue;
    }
    fused.back().steps.push_back(map.steps.front());
    fused.back().has_kernels &= map.has_kernels;
  }
  for (Work& map : fused) {
    if (map.steps.size() > 1) {
      stage.note(map.why, "fusion: one task runs {} steps, across conversions to Dataset",
                 map.steps.size());
    }
    if (&map != &fused.back()) {
      stage.note(map.why, "fusion: stored for the next map, since only one of them has kernels");
    }
  }
  stage.maps = std::move(fused);
}

}  // namespace hmr::detail::plan
