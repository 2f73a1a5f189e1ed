// In reproducible mode a reduction is one fixed expression: a CPU reduces each split by itself, and
// the splits' results are reduced in their order. This overrules all that the other passes have
// chosen.

#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

void put_on_cpus(const Stage& stage, Work& work) {
  work = {.steps = work.steps, .has_kernels = work.has_kernels, .key = work.key, .is_placed = true};
  stage.note(work.why, "devices: in reproducible mode, only CPUs reduce");
}

}  // namespace

bool must_fix_order(const Stage& stage, const PlanContext& context) {
  if (!context.settings.is_reproducible || !stage.combines()) return false;
  if (stage.ending == Ending::kReduceByKey) return true;
  // A count or a sum of integers is exact in any order.
  const Kernel& last = *stage.reduce_work().steps.front().kernel;
  return last.needs_order || last.output.columns[0].kind == ElementKind::kFloat;
}

void fix_order(Stage& stage, const PlanContext& /*context*/) {
  if (!stage.is_reproducible || !stage.shuffle || !stage.reduce) return;
  Work& map = stage.maps.front();
  for (const Work& later : std::span(stage.maps).subspan(1)) {
    map.steps.insert(map.steps.end(), later.steps.begin(), later.steps.end());
  }
  stage.maps.resize(1);
  put_on_cpus(stage, map);
  put_on_cpus(stage, *stage.reduce);
  stage.gpu_combiner.reset();
  stage.cpu_combiner = {CpuLocalCombiner::kPerSplit};
  const Shuffle::Route route =
      stage.ending == Ending::kFold ? Shuffle::kToRoot : Shuffle::kAllToAll;
  stage.shuffle = {
      .route = route, .buckets = stage.shuffle->buckets, .channel = stage.shuffle->channel};
}

}  // namespace hmr::detail::plan
