// Under `auto`, chooses which kinds of device may take a phase's tasks. The scheduler decides how
// many each gets, and measures the first tasks if the rates are not known yet.
#include <algorithm>

#include "plan/passes.hpp"
#include "plan/predict.hpp"
#include "plan/units.hpp"
#include "sched/device_choice.hpp"

namespace hmr::detail::plan {
namespace {

std::string reason_for(const DeviceChoice& choice, const Forecast& forecast, const Input& input,
                       const Machine& machine) {
  if (input.bytes == 0) return "there is no input";
  std::string start;
  if (!machine.gpus_have_started) {
    start = fmt::format("; {} after {} more of the CPUs' work",
                        machine.gpu ? "starting a GPU pays" : "a GPU is started and calibrated",
                        Seconds{forecast.gpu_start});
  }
  if (forecast.cpu_split == 0) return "no rates yet, so the first tasks decide" + start;
  const std::string on_cpus = fmt::format("the CPUs alone need {}", Seconds{choice.on_cpus});
  if (!machine.gpu && forecast.gpu_split == 0) return on_cpus + start;
  return fmt::format("{}, the GPUs alone {}{} with {} to launch and {} to upload{}", on_cpus,
                     forecast.gpu_split == 0 ? "at least " : "", Seconds{choice.on_gpus},
                     Seconds{forecast.gpu_task},
                     Bytes{forecast.upload == 0 ? 0 : input.absent_bytes()}, start);
}

void choose(const Stage& stage, Work& work, const Input& input, const PlanContext& context) {
  if (work.is_placed) return;
  const Machine& machine = context.machine;
  const Forecast forecast = predict(work.key, input, context);
  const DeviceChoice choice = choose_device_use(
      forecast, {.splits = input.splits,
                 .cores = machine.cores,
                 .gpus = machine.gpus,
                 .least_gpu_split = machine.gpu ? input.split_bytes() / machine.gpu->kernel : 0});
  work.use = choice.use;
  if (stage.wants_reasons) {
    work.why.push_back("devices: " + reason_for(choice, forecast, input, machine));
  }
}

}  // namespace

void choose_devices(Stage& stage, const PlanContext& context) {
  Input input = input_of(stage.scan);
  for (Work& map : stage.maps) {
    choose(stage, map, input, context);
    input = {.splits = input.splits,
             .bytes = predict_output(map.key, input.bytes, context),
             .absent_share = map.uses_cpus() ? 1.0 : 0.0};
  }
  if (!stage.reduce || stage.reduce->is_placed) return;
  if (stage.op) return choose(stage, *stage.reduce, input_of_operator(stage, input), context);
  if (!stage.shuffle) return;
  // Pairs for another rank arrive in its host's memory.
  input.absent_share = std::max(input.absent_share, 1 - 1.0 / context.machine.ranks);
  input.splits = stage.shuffle->buckets;
  choose(stage, *stage.reduce, input, context);
  if (stage.reduce->uses_gpus() && context.machine.gpu) {
    // An output that the bus can carry during one launch is not worth another launch to keep.
    stage.reduce->least_kept_bytes =
        static_cast<std::uint64_t>(context.machine.gpu->task * context.machine.gpu->bus);
  }
}

}  // namespace hmr::detail::plan
