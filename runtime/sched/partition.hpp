// The units of scheduling. An input is a sequence of splits. The job tracker gives a node a
// partition, which is a run of them, and the node's task tracker cuts that into tasks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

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

inline std::vector<SplitRun> clipped(std::vector<SplitRun> runs, Partition window) {
  for (SplitRun& run : runs) {
    run.splits = {std::clamp(run.splits.begin, window.begin, window.end),
                  std::clamp(run.splits.end, window.begin, window.end)};
  }
  return runs;
}

}  // namespace hmr::detail
