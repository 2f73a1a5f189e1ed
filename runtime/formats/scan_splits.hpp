// The first pass of a reader whose rows cannot be told apart near a split's start, as in CSV with
// quotes or in one JSON array.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "source/file_source.hpp"

namespace hmr::detail {

// Collective. Returns `scan(split)` for each split from `first` up to `end`, on every rank. A scan
// that returns nothing stands for a default Effect, and is not sent.
template <class Effect, class Scan>
std::vector<Effect> scan_splits(const TaskRunner& runner, const std::string& phase,
                                const std::vector<SplitRun>& runs, std::uint64_t first,
                                std::uint64_t end, const Scan& scan) {
  struct Found {
    std::uint64_t split;
    Effect effect;
  };
  std::mutex mutex;
  std::vector<Found> mine;
  runner.run(phase, clipped(runs, {first, end}), [&](std::uint64_t split) {
    const std::optional<Effect> effect = scan(split);
    if (!effect) return;
    const std::scoped_lock lock(mutex);
    mine.push_back({split, *effect});
  });
  std::vector<Effect> effects(end - first);
  for (const std::vector<Found>& of_rank : all_gather(runner.channel(), std::move(mine))) {
    for (const auto& [split, effect] : of_rank) effects[split - first] = effect;
  }
  return effects;
}

}  // namespace hmr::detail
