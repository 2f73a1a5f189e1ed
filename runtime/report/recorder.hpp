#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <unordered_map>

#include "am/worker_effort.hpp"
#include "report/record.hpp"

namespace hmr::detail::report {

// Records one rank's tracks. It is not thread-safe.
class Recorder {
 public:
  using Clock = std::chrono::steady_clock;

  // Rank 0 receives all spans, so their limit is divided among the `workers_in_job`.
  Recorder(int cores, std::size_t workers_in_job);

  [[nodiscard]] double time_of(Clock::time_point moment) const {
    return std::chrono::duration<double>(moment - start_).count();
  }
  [[nodiscard]] double now() const { return time_of(Clock::now()); }
  std::uint32_t activity(const std::string& name);

  void add_action(std::uint32_t activity, double begin, double end);
  void add_task(std::size_t core, std::uint64_t splits, std::uint32_t activity, double begin,
                double end);
  void add_epoch(std::uint32_t activity, std::span<const WorkerEffort> efforts, double begin,
                 double end);
  // `stream` is any pointer that tells a GPU's streams apart.
  void add_gpu_task(int gpu, const void* stream, std::uint64_t splits, std::uint32_t activity,
                    double begin, double end);

  [[nodiscard]] const RankRecord& record() const { return record_; }

 private:
  void add(Track& track, std::uint32_t activity, double begin, double end) const;

  Clock::time_point start_ = Clock::now();
  std::size_t most_spans_;
  RankRecord record_;
  std::unordered_map<std::string, std::uint32_t> activities_;
  std::map<const void*, std::size_t> streams_;  // their tracks
};

}  // namespace hmr::detail::report
