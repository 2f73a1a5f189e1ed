// What a rank remembers for its checkpoints between actions. It is the same on all ranks.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

class Recovery;
class RoundLog;

// The value of each hmr::Counter, or a difference of two values, by the counter's id.
using CounterSums = std::map<std::uint64_t, std::uint64_t>;

// Both wrap around, so that they undo each other for negative values too.
inline CounterSums operator+(CounterSums sums, const CounterSums& more) {
  for (const auto& [id, sum] : more) sums[id] += sum;
  return sums;
}
inline CounterSums operator-(CounterSums sums, const CounterSums& less) {
  for (const auto& [id, sum] : less) sums[id] -= sum;
  std::erase_if(sums, [](const auto& counter) { return counter.second == 0; });
  return sums;
}

// These convert to and from a list that can be packed.
inline std::vector<CounterSum> listed(const CounterSums& sums) {
  std::vector<CounterSum> list;
  list.reserve(sums.size());
  for (const auto& [id, sum] : sums) list.push_back({id, sum});
  return list;
}
inline CounterSums summed(const std::vector<CounterSum>& list) {
  CounterSums sums;
  for (const auto [id, sum] : list) sums[id] += sum;
  return sums;
}

struct CheckpointState {
  // The stamp of each list of paths, when it was last read.
  std::map<std::vector<std::string>, std::uint64_t> files_read;
  // How many checkpoints and loops have used each name, by the name's hash.
  std::map<std::uint64_t, std::uint64_t> name_uses;
  // The digests of the caches whose counts were restored from a checkpoint. If such a cache has to
  // be computed after all, it must not add to the counters again.
  std::set<std::uint64_t> counted_caches;
  // Names the job, and this run within its attempt. It is empty outside hmr-retry and Slurm.
  std::optional<std::string> run_of_job;
  std::uint64_t plans_run = 0;
  // The log of the innermost loop's round, while that round is being recorded or checked.
  RoundLog* round_log = nullptr;
  // It is made by the first action of a job that has a checkpoint folder.
  std::shared_ptr<Recovery> recovery;
  bool has_last_action_failed = false;
};

}  // namespace hmr::detail
