// Throws, with the reason, if a stage cannot run as `with` has configured it. The job's settings
// apply wherever they can, but all of a stage's own must take effect.

#include <string>

#include "base/fault.hpp"
#include "base/settings.hpp"
#include "plan/lambdas.hpp"
#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

// Empty if some map of the stage, or its operator, can run on a GPU.
std::string why_no_map_on_gpus(const Stage& stage, const Machine& machine) {
  std::string why = why_not_on_gpus({}, machine);
  for (const Work& map : stage.maps) {
    why = why_not_on_gpus(map.steps, machine);
    if (why.empty()) break;
  }
  return stage.op && why_reduce_is_not_on_gpus(stage, machine).empty() ? "" : why;
}

std::string find_device_conflict(const Stage& stage, const PlanContext& context) {
  const StageConfig& config = stage.config;
  if (demands_gpu(config.devices) || config.gpu_task_bytes) {
    if (const std::string why = why_no_map_on_gpus(stage, context.machine); !why.empty()) {
      return fmt::format("{} needs a GPU, but {}",
                         demands_gpu(config.devices) ? "devices" : "gpu_task_bytes", why);
    }
  }
  if (config.gpu_task_bytes && config.devices == Devices::kCpu) {
    return "gpu_task_bytes needs a GPU, but devices is cpu";
  }
  if (config.combiner == Combiner::kOff && config.devices == Devices::kGpu) {
    return "the combiner cannot be off on a GPU, whose table also puts the pairs in their buckets";
  }
  if (demands_gpu(config.reduce_devices) && stage.reduce) {
    if (const std::string why = why_reduce_is_not_on_gpus(stage, context.machine); !why.empty()) {
      return "reduce_devices needs a GPU, but " + why;
    }
  }
  return {};
}

std::string find_conflict(const Stage& stage, const PlanContext& context) {
  const StageConfig& config = stage.config;
  if (config.split_bytes == 0 || config.gpu_task_bytes == 0) return "a size must be 1 or more";
  if (config.split_bytes && stage.input) {
    return "split_bytes comes too late, since the records are stored in pieces already; give it to "
           "the stage that reads the source";
  }
  if ((config.combiner || (config.reduce_devices && !stage.op)) &&
      stage.ending != Ending::kReduceByKey) {
    return fmt::format("{} is for a reduce_by_key, but the stage ends in {}; put with() before one",
                       config.combiner ? "combiner" : "reduce_devices", stage.output);
  }
  if (config.join && !stage.join) {
    return fmt::format("join is for a join, but the stage ends in {}; put with() before one",
                       stage.output);
  }

  if (config.channel && !stage.exchanges()) {
    return fmt::format("channel is for a shuffle, but the stage ends in {}; put with() before one",
                       stage.output);
  }
  if (config.channel == ChannelKind::kFiles && context.settings.channel_dir.empty()) {
    return "the channel of files needs a folder that all ranks see: set HMR_CHANNEL_DIR";
  }
  return find_device_conflict(stage, context);
}

}  // namespace

void check_settings(Plan& plan, const PlanContext& context) {
  for (const Stage& stage : plan.stages) {
    if (const std::string why = find_conflict(stage, context); !why.empty()) {
      throw Error(fmt::format("with ({}): {}", to_string(stage.configured_at), why));
    }
  }
}

}  // namespace hmr::detail::plan
