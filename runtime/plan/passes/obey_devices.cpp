// Places each phase on the devices that the user has asked for, or on the CPUs if it has no
// kernels.
#include "base/settings.hpp"
#include "plan/lambdas.hpp"
#include "plan/passes.hpp"

namespace hmr::detail::plan {
namespace {

// `why_not()` is called if the work cannot run on a GPU.
template <class WhyNot>
void obey(const Stage& stage, Work& work, DeviceDemand demand, const Machine& machine,
          const WhyNot& why_not) {
  const bool is_possible = work.has_kernels && machine.gpus != 0;
  work.is_placed = !is_possible || demand.devices != Devices::kAuto;
  if (!is_possible) {
    if (stage.wants_reasons) work.why.push_back("devices: " + why_not());
  } else if (work.is_placed) {
    stage.note(work.why, "devices: {} asks for {}", demand.setting, name_of(demand.devices));
    if (demand.devices == Devices::kGpu) work.use = DeviceUse::kGpus;
    if (demand.devices == Devices::kHybrid) work.use = DeviceUse::kBoth;
  }
}

// A stream runs in the phase of its last reader, so all its parts run on the same devices.
void place_in_stream(const Stage& stage, Work& map) {
  const DatasetPtr& input = stage.scan.stored;
  if (input && input->streamed && !input->streamed->has_kernels) {
    map.is_placed = true;
    stage.note(map.why, "devices: a step or a join of the stream that it reads needs the CPUs");
  } else if (stage.is_streamed()) {
    map.is_placed = true;
    map.use = DeviceUse::kFastest;
    stage.note(map.why, "devices: those of the phase that reads the stream");
  }
}

}  // namespace

// A stage's setting wins over the job's. At each level, the one for the reduce wins.
DeviceDemand reduce_demand_of(const Stage& stage, const PlanContext& context) {
  const StageConfig& job = context.settings.stages;
  if (stage.config.reduce_devices) return {*stage.config.reduce_devices, "with()"};
  if (stage.config.devices) return {*stage.config.devices, "with()"};
  if (job.reduce_devices) return {*job.reduce_devices, "HMR_REDUCE_DEVICES"};
  return {job.devices.value_or(Devices::kAuto), "HMR_DEVICES"};
}

void obey_devices(Stage& stage, const PlanContext& context) {
  const Machine& machine = context.machine;
  const DeviceDemand demand{choice_of(stage, context, &StageConfig::devices),
                            source_of_setting(stage, &StageConfig::devices, "HMR_DEVICES")};
  const bool ends_on_host = stage.ending == Ending::kCollect || stage.ending == Ending::kWrite;
  for (Work& map : stage.maps) {
    if (map.steps.empty() && !ends_on_host && stage.scan.listed && stage.scan.listed->is_csv()) {
      map.has_kernels = true;
    }
    obey(stage, map, demand, machine, [&] { return why_not_on_gpus(map.steps, machine); });
    if (!map.is_placed) place_in_stream(stage, map);
  }
  if (!stage.reduce) return;
  if (stage.op || stage.ending == Ending::kReduceByKey) {
    return obey(stage, *stage.reduce, reduce_demand_of(stage, context), machine,
                [&] { return why_reduce_is_not_on_gpus(stage, machine); });
  }
  stage.reduce->is_placed = true;
  stage.note(stage.reduce->why, "devices: merging the partial results has no GPU form");
}

}  // namespace hmr::detail::plan
