// Reads and writes the two JSON files that keep rates between runs: the GPU calibration and the
// profile.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "gpu/driver.hpp"
#include "plan/plan_context.hpp"

namespace hmr::detail {

struct HostRates {
  std::map<std::string, GpuRates> by_gpu_name{};
  std::string survey_key{};
  std::vector<GpuInfo> surveyed{};
};

// The file is only a cache, so it counts as empty if it cannot be read.
HostRates read_host_rates(const std::string& path);
std::string to_json(const HostRates& rates);

struct SavedProfile {
  struct Entry {
    std::string key;
    plan::WorkRates rates;

    auto fields() { return std::tie(key, rates); }
  };

  std::string gpu_name{};  // the card on which the GPU rates were measured
  std::vector<Entry> entries{};

  auto fields() { return std::tie(gpu_name, entries); }
};

// Returns an empty profile if the file is empty or missing. Any other file that is not a profile is
// an error, since the job would overwrite it.
SavedProfile read_profile(const std::string& path);
std::string to_json(const SavedProfile& profile);

}  // namespace hmr::detail
