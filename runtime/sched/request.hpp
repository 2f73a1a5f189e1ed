// The messages between the two levels of scheduling.
#pragma once

#include <cstdint>

#include "sched/partition.hpp"

namespace hmr::detail {

// A node's progress. The first three fields are zero until it has finished a task.
struct Request {
  double rate = 0;           // splits a second, of all its devices
  double task_seconds = 0;   // the least time in which it runs a split
  double backlog = 0;        // the splits that it has yet to finish
  std::uint64_t fewest = 1;  // the splits that fill its devices once
};

struct Grant {
  Partition splits;           // empty if the node should not ask again
  std::uint64_t to_come = 0;  // about how many it will get later
};

}  // namespace hmr::detail
