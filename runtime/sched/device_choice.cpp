#include "sched/device_choice.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "sched/gpu_state.hpp"

namespace hmr::detail {
namespace {

// Sharing has costs that no rate shows: a GPU executor takes a core, and the workers take its
// memory bandwidth.
constexpr double kLeastUsefulShare = 0.03;
// A GPU that shares a phase or uploads its input takes a task for each stream slot. Otherwise it
// takes one task.
constexpr double kLaunchesOfSlots = kStreamSlots - 1;

double seconds_for(std::uint64_t splits, std::uint64_t devices, double each) {
  return static_cast<double>(divide_up(splits, std::max<std::uint64_t>(devices, 1))) * each;
}

}  // namespace

DeviceChoice choose_device_use(const Forecast& forecast, const Workload& workload) {
  const bool knows_gpu = forecast.gpu_split != 0;
  const double gpu_split =
      forecast.upload + (knows_gpu ? forecast.gpu_split : workload.least_gpu_split);
  const double cpu_tasks = seconds_for(workload.splits, workload.cores, forecast.cpu_split);
  const double on_cpus = forecast.cpu_setup + cpu_tasks;
  const double on_gpus = forecast.gpu_task + seconds_for(workload.splits, workload.gpus, gpu_split);
  const auto choice = [&](DeviceUse use) { return DeviceChoice{use, on_cpus, on_gpus}; };

  if (workload.gpus == 0 || workload.splits == 0) return choice(DeviceUse::kCpus);
  if (forecast.cpu_split == 0) return choice(DeviceUse::kFastest);
  const double first_result = forecast.gpu_start + forecast.gpu_task + gpu_split;
  if (on_cpus <= first_result || on_cpus < kLeastUsefulShare * on_gpus) {
    return choice(DeviceUse::kCpus);
  }
  const double with_start = forecast.gpu_start + on_gpus;
  const double divisible = on_gpus - forecast.gpu_task;
  const double saved_by_cpus =
      with_start * divisible / (divisible + cpu_tasks) - forecast.cpu_setup;
  const bool cpus_help = with_start > forecast.cpu_split &&
                         with_start >= kLeastUsefulShare * cpu_tasks &&
                         saved_by_cpus > kLaunchesOfSlots * forecast.gpu_task;
  if (!knows_gpu || cpus_help) return choice(DeviceUse::kFastest);
  const double to_overlap = forecast.upload > 0 ? kLaunchesOfSlots * forecast.gpu_task : 0;
  return choice(with_start + to_overlap <= on_cpus ? DeviceUse::kGpus : DeviceUse::kCpus);
}

}  // namespace hmr::detail
