// Everything that a pass may depend on, beside the plan. It is bit-identical on every rank.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <hmr/runtime/session.hpp>

#include "base/rates.hpp"
#include "memory/budget.hpp"

namespace hmr::detail::plan {

struct Machine {
  int ranks = 1;
  int hosts = 1;
  std::uint64_t cores = 1;  // the CPU workers of all ranks
  std::uint64_t gpus = 0;
  std::uint64_t gpu_bytes = 0;  // the least that a rank has of one GPU
  std::string why_no_gpu{};
  bool gpus_have_started = false;
  std::optional<GpuRates> gpu{};  // of the slowest kind; empty until one has been calibrated
  LinkRates link{};
  Budget budget{};  // each field is the minimum over the ranks

  [[nodiscard]] std::uint64_t gpu_bytes_for_indexes() const { return gpu_bytes / 4; }
};

// What earlier runs of one map or reduce have measured. Zero means unknown.
struct WorkRates {
  double cpu = 0;  // seconds for a byte of input, on one core
  double gpu = 0;  // the same on one GPU, without the upload
  std::uint64_t gpu_runs = 0;
  double yield = 0;  // output bytes for a byte of input
  bool keys_are_unique = false;
  std::uint64_t expected_runs = 0;  // the number of runs in the job that saved the profile
  std::uint64_t runs = 0;           // in this job
  double cpu_setup = 0;             // Forecast::cpu_setup, as this job last measured it

  [[nodiscard]] WorkRates for_next_job() const {
    return {cpu, gpu, gpu_runs, yield, keys_are_unique, runs != 0 ? runs : expected_runs};
  }
};

struct Profile {
  std::map<std::string, WorkRates> works{};
  double seconds_on_cpus = 0;  // spent in this job on stages that a GPU could have run

  [[nodiscard]] WorkRates rates_of(const std::string& key) const {
    const auto found = works.find(key);
    return found == works.end() ? WorkRates() : found->second;
  }
};

// The job's settings, which are those of rank 0.
struct Settings {
  StageConfig stages{};
  std::string channel_dir{};
  std::vector<std::string> disabled_passes{};
  bool is_reproducible = false;
  std::string checkpoint_dir{};
  Resume resume = Resume::kMatching;
  int heartbeat = 0;
  bool is_recorded = false;
  bool shows_progress = false;

  auto fields() {
    return std::tie(stages, channel_dir, disabled_passes, is_reproducible, checkpoint_dir, resume,
                    heartbeat, is_recorded, shows_progress);
  }
};

struct PlanContext {
  Machine machine{};
  Profile profile{};
  Settings settings{};
  Tuning tuning{};
};

}  // namespace hmr::detail::plan
