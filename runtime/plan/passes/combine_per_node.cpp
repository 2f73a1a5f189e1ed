// The workers of a rank mostly meet the same keys. Merging their tables first divides what crosses
// the network by their number.
#include "plan/passes.hpp"

namespace hmr::detail::plan {

void combine_per_node(Stage& stage, const PlanContext& context) {
  const Machine& machine = context.machine;
  if (stage.ending != Ending::kReduceByKey || !stage.cpu_combiner || machine.ranks == 1) return;
  CpuLocalCombiner& combiner = *stage.cpu_combiner;
  const Work& map = stage.maps.back();

  const auto leave = [&](const char* why) {
    stage.note(combiner.why, "hierarchy: no merge per rank, since {}", why);
  };
  if (combiner.mode == CpuLocalCombiner::kNever ||
      combiner.mode == CpuLocalCombiner::kAdaptiveFromOff) {
    return leave("keys are not being combined");
  }
  if (!map.uses_cpus()) return leave("that would be the CPUs' work");
  if (!map.uses_gpus() && machine.cores == static_cast<std::uint64_t>(machine.ranks)) {
    return leave("each has one worker");
  }
  combiner.per_node = true;
  stage.note(combiner.why, "hierarchy: a key then leaves a rank once, and not once per worker");
}

}  // namespace hmr::detail::plan
