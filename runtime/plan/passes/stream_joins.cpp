// Marks the datasets that need not be stored: the larger side of a join, and a join's result, if
// they have one reader. Such a dataset is made chunk by chunk as that reader scans it, so a record
// passes through a whole chain of joins while it is in the cache. Only CPUs can do that.
#include <unordered_map>

#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

bool is_on_cpus(const Stage& stage, const PlanContext& context) {
  return context.machine.gpus == 0 || !demands_gpu(map_devices_of(stage, context));
}

bool can_read_stream(const Stage& stage, const StageEdge& edge, const PlanContext& context) {
  if (!stage.join) return !stage.maps.empty() && is_on_cpus(stage, context);
  const auto& choices = stage.join->choices;
  const bool repeats_shuffle =
      choices && choices->rows && choices->strategy == JoinStrategy::kPartitioned;
  const JoinMethod method = join_method_of(stage, context);
  return &edge == stage.second_side().get() && !repeats_shuffle &&
         (method == JoinMethod::kBroadcast ||
          (method == JoinMethod::kAuto && is_enabled("broadcast", context)));
}

bool can_write_stream(const Stage& stage, const PlanContext& context) {
  if (stage.join) return !needs_canonical_order(stage, context);
  return stage.ending == Ending::kCache && !stage.cache && is_on_cpus(stage, context);
}

}  // namespace

void stream_joins(Plan& plan, const PlanContext& context) {
  if (context.settings.is_reproducible) return;
  std::unordered_map<const StageEdge*, int> readers;
  for (const Stage& stage : plan.stages) {
    for (StageEdge* edge : {stage.input.get(), stage.other.get()}) {
      if (edge == nullptr || edge->stage == 0) continue;
      edge->may_stream = ++readers[edge] == 1 && can_read_stream(stage, *edge, context) &&
                         can_write_stream(plan.stages[edge->stage - 1], context);
    }
  }
}

}  // namespace hmr::detail::plan
