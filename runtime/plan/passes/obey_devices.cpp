// Places each phase on the devices that the user has asked for, or on the CPUs if it has no
// kernels.
#include "base/settings.hpp"
#include "plan/lambdas.hpp"
#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

struct DeviceDemand {
  Devices devices;
  const char* setting;
};

// A stage's setting wins over the job's. At each level, the one for the reduce wins.
DeviceDemand reduce_demand_of(const Stage& stage, const PlanContext& context) {
  const StageConfig& job = context.settings.stages;
  if (stage.config.reduce_devices) return {*stage.config.reduce_devices, "with()"};
  if (stage.config.devices) return {*stage.config.devices, "with()"};
  if (job.reduce_devices) return {*job.reduce_devices, "HMR_REDUCE_DEVICES"};
  return {job.devices.value_or(Devices::kAuto), "HMR_DEVICES"};
}

template <class AnyWork>
void obey(const Stage& stage, AnyWork& work, DeviceDemand demand, const Machine& machine) {
  const bool is_possible = work.has_kernels && machine.gpus != 0;
  work.is_placed = !is_possible || demand.devices != Devices::kAuto;
  if (!is_possible) {
    if (stage.wants_reasons) {
      work.why.push_back("devices: " + why_not_on_gpus(work.steps, machine));
    }
  } else if (work.is_placed) {
    stage.note(work.why, "devices: {} asks for {}", demand.setting, name_of(demand.devices));
    if (demand.devices == Devices::kGpu) work.set_use(DeviceUse::kGpus);
    if (demand.devices == Devices::kHybrid) work.set_use(DeviceUse::kBoth);
  }
}

}  // namespace

void obey_devices(Stage& stage, const PlanContext& context) {
  const DeviceDemand demand{map_devices_of(stage, context),
                            source_of_setting(stage, &StageConfig::devices, "HMR_DEVICES")};
  const bool streams = stage.is_streamed() || (stage.scan.stored && stage.scan.stored->streamed);
  for (MapWork& map : stage.maps) {
    obey(stage, map, demand, context.machine);
    if (!streams || map.is_placed) continue;
    map.is_placed = true;
    stage.note(map.why, "devices: only CPUs can stream records through a join");
  }
  if (!stage.reduce) return;
  if (stage.ending == Ending::kReduceByKey) {
    return obey(stage, *stage.reduce, reduce_demand_of(stage, context), context.machine);
  }
  stage.reduce->is_placed = true;
  const bool sorts =
      stage.op && stage.op->required_distribution() == PhysicalOperator::Distribution::kByKeyRange;
  stage.note(stage.reduce->why, "devices: {} has no GPU form",
             sorts      ? "sorting"
             : stage.op ? "moving rows"
                        : "merging the partial results");
}

}  // namespace hmr::detail::plan
