#include "sched/node_speeds.hpp"

#include <algorithm>

namespace hmr::detail {
namespace {

// The weight that earlier measurements have against new ones lies between these two.
constexpr double kLeastEvidence = 5e-3;  // so that one lost time slice does not decide
constexpr double kMostEvidence = 50e-3;  // so that a change of speed is soon believed

double per_split(Effort effort) { return effort.seconds / static_cast<double>(effort.splits); }

}  // namespace

Effort NodeSpeeds::Slowness::learn(std::span<const NodeEffort> efforts, Effort NodeEffort::* kind,
                                   int devices) {
  Effort total;
  for (const NodeEffort& node : efforts) total += node.*kind;
  if (total.splits == 0 || total.seconds <= 0) return {};

  const double seconds = total.seconds / devices;
  const double weight = seconds / (seconds + std::max(evidence_, kLeastEvidence));
  evidence_ = std::min(evidence_ + seconds, kMostEvidence);
  by_node_.resize(efforts.size());
  for (std::size_t node = 0; node < efforts.size(); ++node) {
    const Effort own = efforts[node].*kind;
    if (own.splits == 0) continue;
    by_node_[node] = (1 - weight) * of(node) + weight * per_split(own) / per_split(total);
  }
  return total;
}

void NodeSpeeds::learn(std::span<const NodeDevices> nodes, std::span<const NodeEffort> efforts,
                       const Forecast& forecast) {
  NodeDevices all{0, 0};
  for (const NodeDevices& node : nodes) all = {all.workers + node.workers, all.gpus + node.gpus};
  const Effort cpus = cpus_.learn(efforts, &NodeEffort::cpus, all.workers);
  const Effort gpus = gpus_.learn(efforts, &NodeEffort::gpus, all.gpus);

  const double core_split = cpus.splits != 0 ? per_split(cpus) : forecast.cpu_split;
  gpu_seconds_ += gpus.seconds;
  core_seconds_ += core_split > 0 ? core_split * static_cast<double>(gpus.splits) : gpus.seconds;
}

std::vector<NodeCapacity> NodeSpeeds::capacities(std::span<const NodeDevices> nodes, DeviceUse use,
                                                 const Forecast& forecast) const {
  const auto gpus_of = [&](std::size_t node) {
    const bool take_part =
        use == DeviceUse::kFastest ? gpus_.has_seen(node) : use != DeviceUse::kCpus;
    return take_part ? nodes[node].gpus : 0;
  };
  const auto workers_of = [&](std::size_t node) {
    return use == DeviceUse::kGpus && nodes[node].gpus != 0 ? 0 : nodes[node].workers;
  };
  bool is_known = true;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    is_known &= (workers_of(node) == 0 || forecast.cpu_split > 0) &&
                (gpus_of(node) == 0 || forecast.gpu_split > 0);
  }

  const bool has_unrated_gpus =
      use != DeviceUse::kCpus && forecast.gpu_split == 0 &&
      std::ranges::any_of(nodes, [](const NodeDevices& node) { return node.gpus != 0; });
  std::vector<NodeCapacity> capacities(nodes.size());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    // Too low a guess only costs a request, so an unknown GPU counts as much as its node's cores.
    const double core = cpus_.of(node) * (is_known ? forecast.cpu_split : 1);
    const double gpu = gpus_.of(node) * (is_known ? forecast.gpu_split + forecast.upload
                                                  : 1.0 / nodes[node].workers);
    NodeCapacity& capacity = capacities[node] = {nodes[node].workers, 0, 0};
    if (workers_of(node) != 0) capacity = {capacity.workers, workers_of(node) / core, core};
    if (gpus_of(node) != 0) {
      capacity.rate += gpus_of(node) / gpu;
      const double task = forecast.gpu_task + gpu;
      capacity.task_seconds = workers_of(node) != 0 ? std::min(core, task) : task;
    }
    if (!is_known) capacity.task_seconds = 0;
    capacity.may_be_outrun = has_unrated_gpus && nodes[node].gpus == 0;
  }
  return capacities;
}

}  // namespace hmr::detail
