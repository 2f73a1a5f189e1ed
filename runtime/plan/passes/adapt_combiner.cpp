// A combiner wastes time if keys do not repeat, so this lets it switch itself off.
#include "plan/passes.hpp"

namespace hmr::detail::plan {

void adapt_combiner(Stage& stage, const PlanContext& context) {
  const auto wanted = choice_of(stage, context, &StageConfig::combiner);
  if (stage.ending != Ending::kReduceByKey || !stage.cpu_combiner || wanted != Combiner::kAuto) {
    return;
  }
  CpuLocalCombiner& combiner = *stage.cpu_combiner;
  if (stage.input_partitioning[0].has_unique_keys) {
    combiner.mode = CpuLocalCombiner::kNever;
    stage.note(combiner.why, "combiner: the input has no key twice");
  } else if (context.profile.rates_of(stage.maps.back().key).keys_are_unique) {
    combiner.mode = CpuLocalCombiner::kAdaptiveFromOff;
    stage.note(combiner.why, "combiner: the keys hardly repeated when this stage last ran");
  } else {
    combiner.mode = CpuLocalCombiner::kAdaptive;
    stage.note(combiner.why, "combiner: the keys are not known to be unique");
  }
}

}  // namespace hmr::detail::plan
