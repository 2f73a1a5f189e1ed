// A GPU's task is a run of splits, long enough that launching it costs little.
#include <algorithm>

#include "plan/passes.hpp"

namespace hmr::detail::plan {

void size_gpu_tasks(Stage& stage, const PlanContext& context) {
  constexpr double kLaunchesPerUpload = 32;  // so that the bus idles for 3% of the time

  if (setting_of(stage, context, &StageConfig::gpu_task_bytes)) return;
  for (Work& map : stage.maps) {
    if (!map.uses_gpus()) continue;
    const DatasetPtr& stored = stage.scan.stored;
    const bool reads_files = stage.scan.listed
                                 ? !stage.scan.listed->is_generated()
                                 : stored->streamed && !stored->streamed->inputs.empty();
    const bool is_streamed = &map == &stage.maps.front() && reads_files;
    if (!is_streamed) {
      map.task_bytes = context.tuning.stored_task_bytes;
      stage.note(map.why_on_gpus,
                 "grain: large tasks, since their input is made or kept on the device");
      continue;
    }
    map.task_bytes = context.tuning.streamed_task_bytes;
    if (const std::optional<GpuRates>& rates = context.machine.gpu) {
      const auto enough = static_cast<std::uint64_t>(kLaunchesPerUpload * rates->task * rates->bus);
      map.task_bytes = std::clamp<std::uint64_t>(enough, 1, map.task_bytes);
    }
    stage.note(map.why_on_gpus,
               "grain: uploads that outlast a launch many times, and overlap the kernels");
  }
}

}  // namespace hmr::detail::plan
