#include "engine/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <set>
#include <string_view>
#include <utility>

#include "base/settings.hpp"
#include "device/variants.hpp"
#include "net/mpi_transport.hpp"

namespace hmr::detail {
namespace {

// What each rank tells the others at the start.
struct Greeting {
  Placement placement;
  std::optional<std::size_t> split_bytes;
  Devices devices = Devices::kAuto;
  GpuSurvey gpus;
  std::vector<std::string> warnings;
  std::optional<Fault> fault;

  auto fields() { return std::tie(placement, split_bytes, devices, gpus, warnings, fault); }
};

GpuSurvey survey_gpus(Devices devices) {
  if (devices == Devices::kCpu) return {{}, "HMR_DEVICES is cpu"};
  if (hmr_cuda_driver == nullptr)
    return {{}, "the program was built without CUDA (see hmrc --gpu)"};
  return hmr_cuda_driver()->survey();
}

// A rank that says `cpu` only keeps its own GPUs out. Of the others, the first demand holds for
// all.
Devices devices_of_job(const std::vector<Greeting>& greetings) {
  const auto demanding = std::ranges::find_if(greetings, [](const Greeting& each) {
    return each.devices == Devices::kGpu || each.devices == Devices::kHybrid;
  });
  if (demanding == greetings.end()) return Devices::kAuto;
  if (std::ranges::all_of(greetings,
                          [](const Greeting& each) { return each.gpus.visible.empty(); })) {
    throw Error(fmt::format("HMR_DEVICES asks for a GPU, but no rank has one: {}; give auto or cpu",
                            demanding->gpus.why_none));
  }
  return demanding->devices;
}

// Only a launcher's binding is likely to be an accident.
bool may_be_bound_by_launcher() {
  const char* policy = std::getenv("OMPI_MCA_hwloc_base_binding_policy");
  return is_mpi_job() && (policy == nullptr || std::string_view(policy) != "none");
}

void print_warnings(const std::vector<Greeting>& greetings,
                    const std::vector<Placement>& placements, bool threads_chosen) {
  std::set<std::string> warnings;
  for (const Greeting& each : greetings)
    warnings.insert(each.warnings.begin(), each.warnings.end());
  const auto confined = find_confined_rank(placements);
  if (confined && !threads_chosen && may_be_bound_by_launcher()) {
    warnings.insert(
        fmt::format("rank {} is bound to one core, while other cores of {} are idle: "
                    "pass --bind-to none to mpirun",
                    *confined, placements[*confined].host));
  }
  for (const std::string& warning : warnings) print_warning(warning);
}

}  // namespace

Engine::Engine(std::shared_ptr<Cluster> cluster, const Config& config, const Tuning& tuning)
    : cluster_(std::move(cluster)), tuning_(tuning) {
  cluster_->agree("the start of a Context", {});
  channel().set_limits({tuning.frame_bytes, tuning.credits});

  Config settings;
  Greeting greeting;
  try {
    const Environment environment = read_environment();
    settings = resolve_settings(config, environment);
    const Devices devices = settings.devices.value_or(Devices::kAuto);
    greeting = {this_placement(),     settings.split_bytes,          devices,
                survey_gpus(devices), setting_warnings(environment), {}};
    // Opened now, so that a bad path is known before the job and not after it.
    if (rank() == 0 && settings.stats) stats_file_ = std::make_unique<OutputFile>(*settings.stats);
  } catch (...) {
    greeting.fault = current_fault();
  }
  const std::vector<Greeting> greetings = all_gather(channel(), std::move(greeting));
  std::vector<Placement> placements;
  std::vector<VisibleGpus> visible;
  for (const Greeting& each : greetings) {
    if (each.fault) each.fault->raise();
    placements.push_back(each.placement);
    visible.push_back({each.placement.host, each.gpus.visible});
  }
  devices_ = devices_of_job(greetings);
  if (rank() == 0) print_warnings(greetings, placements, settings.threads.has_value());

  funnel_ = std::make_unique<Funnel>(cpu_groups(placements, rank(), settings.threads),
                                     tuning.batch_bytes);
  cpu_variant_ = std::min(widest_cpu_variant(), settings.cpu_variant.value_or(CpuVariant::kAvx512));
  const std::vector<RankStats> ranks =
      all_gather(channel(), RankStats{.host = placements[rank()].host,
                                      .cpu_groups = static_cast<int>(funnel_->groups()),
                                      .threads = static_cast<int>(funnel_->slots().size()),
                                      .cpu_variant = cpu_variant_,
                                      .gpus = make_feeders(visible)});
  grain_.split_bytes = greetings.front().split_bytes;  // all ranks must cut alike
  for (const RankStats& each : ranks) {
    gpus_in_job_ += each.gpus.size();
    grain_.workers += each.threads;
  }
  stats_ = Stats(ranks);
}

std::vector<GpuStats> Engine::make_feeders(const std::vector<VisibleGpus>& visible) {
  const std::vector<GpuShare> shares = assign_gpus(visible, rank());
  std::vector<int> ordinals(shares.size());
  std::ranges::transform(shares, ordinals.begin(), &GpuShare::gpu);
  std::vector<GpuStats> listed;
  for (const auto [ordinal, memory] : shares) {
    Driver& driver = *hmr_cuda_driver();
    feeders_.emplace_back(Gpu{.driver = driver,
                              .index = static_cast<int>(feeders_.size()),
                              .ordinal = ordinal,
                              .peers = ordinals,
                              .tuning = tuning_,
                              .in_parallel = std::bind_front(&Funnel::in_parallel, funnel_.get()),
                              .pool = std::make_shared<MemoryPool>(
                                  driver, ordinal, std::min(memory, tuning_.gpu_bytes))});
    listed.push_back({ordinal, visible[rank()].gpus[ordinal].name});
  }
  return listed;
}

void Engine::write_stats() {
  if (const auto file = std::move(stats_file_)) {
    file->write(stats_.json());
    file->commit();
  }
}

int rank_of(const Engine& engine) { return engine.rank(); }
int size_of(const Engine& engine) { return engine.size(); }

void finish_engine(Engine& engine) noexcept {
  try {
    engine.write_stats();
  } catch (...) {
    print_warning(current_fault().what);
  }
}

}  // namespace hmr::detail
