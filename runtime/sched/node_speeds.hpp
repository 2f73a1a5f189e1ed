// The relative speeds of the nodes, which the scheduler remembers between phases. It learns only
// from what all ranks are told, so it is the same on all of them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sched/forecast.hpp"

namespace hmr::detail {

struct NodeDevices {
  int workers = 1;
  int gpus = 0;
};

struct NodeEffort {
  Effort cpus;
  Effort gpus;
};

// What a node is expected to do in a phase.
struct NodeCapacity {
  int workers = 1;
  double rate = 1;             // splits a second; if not known, relative to the other nodes
  double task_seconds = 0;     // the least time in which it runs a split
  bool may_be_outrun = false;  // it has no GPU, and those of others are of unknown rate

  [[nodiscard]] bool is_known() const { return task_seconds > 0; }
};

class NodeSpeeds {
 public:
  // Both take an element for each node.
  void learn(std::span<const NodeDevices> nodes, std::span<const NodeEffort> efforts,
             const Forecast& forecast);
  [[nodiscard]] std::vector<NodeCapacity> capacities(std::span<const NodeDevices> nodes,
                                                     DeviceUse use, const Forecast& forecast) const;

  // Returns the time that GPUs have taken, as a multiple of one core's. Zero if none has worked.
  [[nodiscard]] double gpu_slowness() const {
    return core_seconds_ > 0 ? gpu_seconds_ / core_seconds_ : 0;
  }

 private:
  // The relative slowness of one kind of device on each node.
  class Slowness {
   public:
    // Returns the efforts' sum.
    Effort learn(std::span<const NodeEffort> efforts, Effort NodeEffort::* kind, int devices);
    [[nodiscard]] bool has_seen(std::size_t node) const {
      return node < by_node_.size() && by_node_[node] > 0;
    }
    [[nodiscard]] double of(std::size_t node) const { return has_seen(node) ? by_node_[node] : 1; }

   private:
    std::vector<double> by_node_;  // its time for a split, over the job's
    double evidence_ = 0;          // in seconds of each device
  };

  Slowness cpus_;
  Slowness gpus_;
  double gpu_seconds_ = 0;
  double core_seconds_ = 0;  // for the same splits
};

}  // namespace hmr::detail
