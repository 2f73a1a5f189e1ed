// Marks the datasets that need not be stored: the larger side of a join, and a join's result, if
// they have one reader. Such a dataset is made chunk by chunk as that reader scans it, so a record
// passes through a whole chain of joins while it is in the cache, or on its GPU.
#include <algorithm>
#include <unordered_map>

#include "base/settings.hpp"
#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

Devices devices_of(const Stage& stage, const PlanContext& context) {
  return stage.join ? reduce_demand_of(stage, context).devices
                    : choice_of(stage, context, &StageConfig::devices);
}

bool has_kernels(const Stage& stage) {
  if (stage.join) return stage.reduce_work().has_kernels;
  return std::ranges::all_of(stage.maps, [&](const Work& map) {
    return map.has_kernels || (map.steps.empty() && stage.ending == Ending::kCache && !stage.cache);
  });
}

// Both ends of a stream run in one phase, so neither may be owed other devices than it then gets.
bool agree_on_devices(const Stage& writer, const Stage& reader, const PlanContext& context) {
  if (context.machine.gpus == 0) return true;
  const Devices devices = devices_of(reader, context);
  return devices_of(writer, context) == devices &&
         (!demands_gpu(devices) || (has_kernels(writer) && has_kernels(reader)));
}

bool can_read_stream(const Stage& stage, const StageEdge& edge, const PlanContext& context) {
  if (!stage.join) return !stage.maps.empty();
  const auto& choices = stage.join->choices;
  const bool repeats_shuffle =
      choices && choices->rows && choices->strategy == JoinStrategy::kPartitioned;
  const JoinMethod method = choice_of(stage, context, &StageConfig::join);
  return &edge == stage.second_side().get() && !repeats_shuffle &&
         (method == JoinMethod::kBroadcast ||
          (method == JoinMethod::kAuto && is_enabled("broadcast", context)));
}

bool can_write_stream(const Stage& stage, const PlanContext& context) {
  if (stage.join) return !needs_canonical_order(stage, context);
  return stage.ending == Ending::kCache && !stage.cache;
}

}  // namespace

void stream_joins(Plan& plan, const PlanContext& context) {
  if (context.settings.is_reproducible) return;
  std::unordered_map<const StageEdge*, int> readers;
  for (const Stage& stage : plan.stages) {
    for (StageEdge* edge : {stage.input.get(), stage.other.get()}) {
      if (edge == nullptr || edge->stage == 0) continue;
      const Stage& writer = plan.stages[edge->stage - 1];
      edge->may_stream = ++readers[edge] == 1 && can_read_stream(stage, *edge, context) &&
                         can_write_stream(writer, context) &&
                         agree_on_devices(writer, stage, context);
    }
  }
}

}  // namespace hmr::detail::plan
