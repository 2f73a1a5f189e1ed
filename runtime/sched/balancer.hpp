// Decides when a stored dataset's splits move to faster nodes. Nobody knows how many passes are to
// come, so they move once their staying has cost as much as the move will. It is given only what
// all ranks know, and so decides alike on all.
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
  // Before each pass over all of `runs`: the moves to make first, which are mostly none.
  std::vector<Move> plan(std::span<const SplitRun> runs, std::span<const NodeCapacity> nodes,
                         const Forecast& forecast);

 private:
  double lost_seconds_ = 0;  // by the passes in a row that were uneven
};

}  // namespace hmr::detail
