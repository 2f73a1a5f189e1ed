#include "engine/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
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
  std::vector<std::string> warnings;
  std::optional<Fault> fault;

  auto fields() { return std::tie(placement, split_bytes, warnings, fault); }
};

void refuse_gpu_demand(std::optional<Devices> devices) {
  if (devices == Devices::kGpu || devices == Devices::kHybrid) {
    throw Error(
        "HMR_DEVICES asks for a GPU, but no rank has one that it can use: this version runs "
        "on CPUs only; give auto or cpu");
  }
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
    refuse_gpu_demand(settings.devices);
    greeting = {this_placement(), settings.split_bytes, setting_warnings(environment), {}};
    // Opened now, so that a bad path is known before the job and not after it.
    if (rank() == 0 && settings.stats) stats_file_ = std::make_unique<OutputFile>(*settings.stats);
  } catch (...) {
    greeting.fault = current_fault();
  }
  const std::vector<Greeting> greetings = all_gather(channel(), std::move(greeting));
  std::vector<Placement> placements;
  for (const Greeting& each : greetings) {
    if (each.fault) each.fault->raise();
    placements.push_back(each.placement);
  }
  if (rank() == 0) print_warnings(greetings, placements, settings.threads.has_value());

  funnel_ = std::make_unique<Funnel>(cpu_groups(placements, rank(), settings.threads),
                                     tuning.batch_bytes);
  cpu_variant_ = std::min(widest_cpu_variant(), settings.cpu_variant.value_or(CpuVariant::kAvx512));
  const std::vector<RankStats> ranks =
      all_gather(channel(), RankStats{.host = placements[rank()].host,
                                      .cpu_groups = static_cast<int>(funnel_->groups()),
                                      .threads = static_cast<int>(funnel_->slots().size()),
                                      .cpu_variant = cpu_variant_});
  grain_.split_bytes = greetings.front().split_bytes;  // all ranks must cut alike
  for (const RankStats& each : ranks) {
    nodes_.push_back({.devices = each.cpu_groups, .workers = each.threads});
    grain_.workers += each.threads;
  }
  stats_ = Stats(ranks);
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
