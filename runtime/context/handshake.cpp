#include "context/handshake.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string_view>

#include "base/limits.hpp"
#include "base/settings.hpp"
#include "base/status_line.hpp"
#include "net/mpi_transport.hpp"
#include "plan/optimizer.hpp"

namespace hmr::detail {
namespace {

constexpr int kUsualSilence = 30;  // seconds; enough for a swapping host or a switch's restart

bool is_gpu_demanded(const Config& settings) {
  return demands_gpu(settings.devices) || demands_gpu(settings.reduce_devices);
}

GpuSurvey survey_gpus(const Config& settings, GpuCalibration* calibration, bool is_alone) {
  const bool is_demanded = is_gpu_demanded(settings);
  if (settings.devices == Devices::kCpu && !is_demanded) return {{}, "HMR_DEVICES is cpu"};
  if (calibration == nullptr) return {{}, "the program was built without CUDA (see hmrc --gpu)"};
  Driver& driver = *hmr_cuda_driver();
  // The cached survey saves CUDA's start-up time, which matters only to a lone process that may
  // never use a GPU.
  if (is_demanded || !is_alone) return driver.survey();
  return calibration->survey(driver.survey_key(), [&] { return driver.survey(); });
}

// HMR_DEVICES=cpu excludes only that rank's GPUs. The first rank that demands a GPU decides for the
// job.
Devices devices_of_job(const std::vector<Handshake>& handshakes) {
  Devices devices = Devices::kCpu;
  for (const Handshake& each : handshakes) {
    const Devices own = each.settings.stages.devices.value_or(Devices::kAuto);
    if (demands_gpu(own)) return own;
    if (own == Devices::kAuto) devices = own;
  }
  return devices;
}

// Only a launcher's binding is likely to be an accident.
bool may_be_bound_by_launcher() {
  return is_mpi_job() && variable_text("OMPI_MCA_hwloc_base_binding_policy") != "none";
}

}  // namespace

Handshake make_handshake(const Config& settings, GpuCalibration* calibration, bool is_alone) {
  Handshake handshake;
  handshake.placement = this_placement();
  handshake.settings = {{.devices = settings.devices,
                         .split_bytes = settings.split_bytes,
                         .reduce_devices = settings.reduce_devices,
                         .combiner = settings.combiner,
                         .gpu_task_bytes = settings.gpu_task_bytes,
                         .channel = settings.channel,
                         .join = settings.join},
                        settings.channel_dir.value_or(""),
                        plan::parse_pass_names(settings.disabled_passes.value_or("")),
                        settings.reproducible.value_or(false),
                        settings.checkpoint_dir.value_or(""),
                        settings.resume.value_or(Resume::kMatching),
                        settings.heartbeat.value_or(kUsualSilence),
                        settings.report || settings.trace,
                        settings.progress ? *settings.progress != 0 : has_status_line()};
  handshake.gpus = survey_gpus(settings, calibration, is_alone);
  // Otherwise a workstation with an old card for its display would warn at every run.
  if (!is_gpu_demanded(settings)) return handshake;
  for (const GpuInfo& gpu : handshake.gpus.visible) {
    if (gpu.is_usable()) continue;
    handshake.warnings.push_back(
        fmt::format("a GPU of {} is skipped: {}", handshake.placement.host, gpu.why_unusable));
  }
  return handshake;
}

plan::Settings settings_of_job(const std::vector<Handshake>& handshakes) {
  plan::Settings settings = handshakes.front().settings;
  StageConfig& stages = settings.stages;
  stages.devices = devices_of_job(handshakes);
  if (std::ranges::all_of(handshakes,
                          [](const Handshake& each) { return each.gpus.visible.empty(); })) {
    for (const Handshake& each : handshakes) {
      const bool for_maps = demands_gpu(each.settings.stages.devices);
      if (!for_maps && !demands_gpu(each.settings.stages.reduce_devices)) continue;
      throw Error(fmt::format("{} asks for a GPU, but no rank has one: {}; give auto or cpu",
                              for_maps ? "HMR_DEVICES" : "HMR_REDUCE_DEVICES", each.gpus.why_none));
    }
  }
  if (stages.channel == ChannelKind::kFiles && settings.channel_dir.empty()) {
    throw Error("HMR_CHANNEL=files needs a folder that all ranks see: set HMR_CHANNEL_DIR");
  }
  return settings;
}

void print_warnings(const std::vector<Handshake>& handshakes) {
  std::set<std::string> warnings;
  for (const Handshake& each : handshakes) {
    warnings.insert(each.warnings.begin(), each.warnings.end());
  }
  for (const std::string& warning : warnings) print_warning(warning);
}

std::optional<std::string> describe_binding(const std::vector<Handshake>& handshakes) {
  const std::vector<Placement> placements = placements_of(handshakes);
  const auto confined = find_confined_rank(placements);
  if (!confined || !may_be_bound_by_launcher()) return {};
  return fmt::format(
      "rank {} is bound to one core, while other cores of {} are idle: "
      "pass --bind-to none to mpirun",
      *confined, placements[*confined].host);
}

std::uint64_t share_of_host(const std::vector<Handshake>& handshakes, int rank) {
  const auto is_neighbour = [&](const Handshake& each) {
    return each.placement.host == handshakes[rank].placement.host;
  };
  // The rest is for the program's own data, for MPI and for the system.
  return usable_memory() / 4 * 3 / std::ranges::count_if(handshakes, is_neighbour);
}

std::vector<Placement> placements_of(const std::vector<Handshake>& handshakes) {
  std::vector<Placement> placements(handshakes.size());
  std::ranges::transform(handshakes, placements.begin(), &Handshake::placement);
  return placements;
}

}  // namespace hmr::detail
