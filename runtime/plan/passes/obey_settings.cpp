// Gives the devices that have been chosen their combiners, and applies the user's other settings.
#include "base/settings.hpp"
#include "plan/passes.hpp"
#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

void add_combiners(Stage& stage, const PlanContext& context) {
  // A map on GPUs alone needs this too, for the tasks that a GPU hands back and for ranks without a
  // GPU.
  CpuLocalCombiner& on_cpus = stage.cpu_combiner.emplace();
  if (stage.maps.back().uses_gpus()) stage.gpu_combiner.emplace();

  const auto wanted = choice_of(stage, context, &StageConfig::combiner);
  if (stage.ending != Ending::kReduceByKey || wanted == Combiner::kAuto) return;
  stage.note(on_cpus.why, "combiner: {} asks for {}",
             source_of_setting(stage, &StageConfig::combiner, "HMR_COMBINER"), name_of(wanted));
  if (wanted == Combiner::kOn) return;
  on_cpus.mode = CpuLocalCombiner::kNever;
  if (stage.gpu_combiner) {
    stage.note(stage.gpu_combiner->why, "combiner: on, since its table also fills the buckets");
  }
}

}  // namespace

void obey_settings(Stage& stage, const PlanContext& context) {
  if (stage.combines()) add_combiners(stage, context);

  if (const auto bytes = setting_of(stage, context, &StageConfig::gpu_task_bytes)) {
    for (Work& map : stage.maps) {
      if (!map.uses_gpus()) continue;
      map.task_bytes = *bytes;
      stage.note(map.why_on_gpus, "grain: {} asks for {}",
                 source_of_setting(stage, &StageConfig::gpu_task_bytes, "HMR_GPU_TASK_BYTES"),
                 Bytes{*bytes});
    }
  }

  const auto channel = choice_of(stage, context, &StageConfig::channel);
  if (stage.shuffle && stage.exchanges() && channel != ChannelKind::kAuto) {
    stage.shuffle->channel = channel;
    stage.note(stage.shuffle->why, "channel: {} asks for {}",
               source_of_setting(stage, &StageConfig::channel, "HMR_CHANNEL"), name_of(channel));
  }
}

}  // namespace hmr::detail::plan
