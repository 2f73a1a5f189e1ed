// The upper level of scheduling: which node gets which partition. It has no clock, thread or
// socket, and its opening depends only on its arguments, so every node works out its own opening
// and only rank 0's tracker is ever asked for more.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "sched/partition.hpp"

namespace hmr::detail {

struct NodeCapacity {
  int devices = 1;  // CPU groups and GPUs
  int workers = 1;
};

class JobTracker {
 public:
  JobTracker(const std::vector<SplitRun>& input, std::vector<NodeCapacity> nodes);

  // What a node starts with: all that it holds, and one partition of the rest.
  [[nodiscard]] const std::vector<Partition>& opening(int node) const { return openings_[node]; }
  // Empty once everything has been handed out, which dismisses the node.
  std::optional<Partition> next(int node);

  [[nodiscard]] bool has_partitions() const { return unassigned_ != 0; }
  // Whether a node may still ask for a partition.
  [[nodiscard]] bool expects_requests() const { return asking_nodes_ != 0; }

 private:
  // A node's part of `splits`, if they were cut into two partitions per device.
  [[nodiscard]] std::uint64_t partition_size(int node, std::uint64_t splits) const;
  Partition cut(std::uint64_t size);

  std::vector<NodeCapacity> nodes_;
  std::uint64_t devices_ = 0;
  std::deque<Partition> free_;
  std::uint64_t unassigned_ = 0;
  std::vector<std::vector<Partition>> openings_;
  std::size_t asking_nodes_ = 0;
};

}  // namespace hmr::detail
