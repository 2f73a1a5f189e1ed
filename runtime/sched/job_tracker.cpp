#include "sched/job_tracker.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"

namespace hmr::detail {

JobTracker::JobTracker(const std::vector<SplitRun>& input, std::vector<NodeCapacity> nodes)
    : nodes_(std::move(nodes)), openings_(nodes_.size()) {
  for (const NodeCapacity& node : nodes_) devices_ += node.devices;
  for (const auto& [splits, holder] : input) {
    if (splits.size() == 0) continue;
    if (holder != kAnyNode) {
      openings_[holder].push_back(splits);
      continue;
    }
    if (!free_.empty() && free_.back().end == splits.begin) {
      free_.back().end = splits.end;
    } else {
      free_.push_back(splits);
    }
    unassigned_ += splits.size();
  }

  const std::uint64_t total = unassigned_;
  for (int node = 0; node < std::ssize(nodes_) && has_partitions(); ++node) {
    openings_[node].push_back(cut(partition_size(node, total)));
  }
  if (has_partitions()) asking_nodes_ = nodes_.size();
}

// Partitions shrink with what is left, so that all nodes finish at about the same time.
std::optional<Partition> JobTracker::next(int node) {
  if (has_partitions()) return cut(partition_size(node, unassigned_));
  --asking_nodes_;
  return std::nullopt;
}

std::uint64_t JobTracker::partition_size(int node, std::uint64_t splits) const {
  const std::uint64_t by_devices = divide_up(splits, 2 * devices_) * nodes_[node].devices;
  const std::uint64_t fills_workers =
      std::min<std::uint64_t>(nodes_[node].workers, divide_up(splits, nodes_.size()));
  return std::max(by_devices, fills_workers);
}

Partition JobTracker::cut(std::uint64_t size) {
  const Partition partition = cut_front(free_, size);
  unassigned_ -= partition.size();
  return partition;
}

}  // namespace hmr::detail
