// Decides when a stored dataset's splits move to faster nodes. The number of future passes is
// unknown, so splits move once staying has cost as much as the move would. The balancer is given
// only what all ranks know, so it decides the same on all of them.
#pragma once

#include <span>
#include <vector>

#include "sched/forecast.hpp"
#include "sched/node_speeds.hpp"
#include "sched/partition.hpp"

namespace hmr::detail {

struct Move {
  Partition splits;
  int from;
  int to;
};

class Balancer {
 public:
  // Called before each pass over all of `runs`. Returns the moves to make first, usually none.
  std::vector<Move> plan(std::span<const SplitRun> runs, std::span<const NodeCapacity> nodes,
                         const Forecast& forecast);

 private:
  double lost_seconds_ = 0;  // in consecutive uneven passes
};

}  // namespace hmr::detail
