// Runs tasks on the workers of all ranks, and gives every rank their results.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "net/collectives.hpp"
#include "source/task_runner.hpp"

namespace hmr::detail {

// Collective. Returns `work(task)` for each task of `runs` that lies in `window`. If that returns
// an empty optional, nothing is sent, and the result is a default one. A rank's own results are not
// packed, so they keep the members that `pack` leaves out.
template <class Result, class Work>
std::vector<Result> map_tasks(const TaskRunner& runner, const std::string& phase,
                              const std::vector<SplitRun>& runs, Partition window,
                              const Work& work) {
  struct Done {
    std::uint64_t task;
    Result result;

    auto fields() { return std::tie(task, result); }
  };
  std::mutex mutex;
  std::vector<Done> mine;
  runner.run(phase, clipped(runs, window), [&](std::uint64_t task) {
    std::optional<Result> result = work(task);
    const std::scoped_lock lock(mutex);
    if (result) mine.push_back({task, std::move(*result)});
  });
  std::vector<std::vector<Done>> by_rank = all_gather(runner.channel(), mine);
  by_rank[runner.channel().rank()] = std::move(mine);
  std::vector<Result> results(window.size());
  for (std::vector<Done>& of_rank : by_rank) {
    for (auto& [task, result] : of_rank) results[task - window.begin] = std::move(result);
  }
  return results;
}

}  // namespace hmr::detail
