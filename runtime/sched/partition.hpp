// The units of scheduling. An input is a sequence of splits. The job tracker gives a node a
// partition, which is a run of them, and the node's task tracker cuts that into tasks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/arithmetic.hpp"

namespace hmr::detail {

struct Partition {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  bool operator==(const Partition&) const = default;
};

inline constexpr int kAnyNode = -1;

// Splits that are stored in the same place.
struct SplitRun {
  Partition splits;
  int holder = kAnyNode;  // the node that holds them, or kAnyNode if all can read them
};

// Divides `tasks` evenly among the ranks.
inline std::vector<SplitRun> equal_shares(std::uint64_t tasks, int ranks) {
  std::vector<SplitRun> shares;
  for (int rank = 0; rank < ranks; ++rank) {
    const Partition share{share_start(tasks, ranks, rank), share_start(tasks, ranks, rank + 1)};
    if (share.size() != 0) shares.push_back({share, rank});
  }
  return shares;
}

// Returns the tasks of a phase in which task i runs on rank `owners[i]`.
inline std::vector<SplitRun> tasks_on(std::span<const int> owners) {
  std::vector<SplitRun> runs;
  for (std::size_t task = 0; task < owners.size(); ++task) {
    if (runs.empty() || runs.back().holder != owners[task])
      runs.push_back({{task, task}, owners[task]});
    ++runs.back().splits.end;
  }
  return runs;
}

inline std::vector<SplitRun> clipped(std::vector<SplitRun> runs, Partition window) {
  for (SplitRun& run : runs) {
    run.splits = {std::clamp(run.splits.begin, window.begin, window.end),
                  std::clamp(run.splits.end, window.begin, window.end)};
  }
  return runs;
}

}  // namespace hmr::detail
