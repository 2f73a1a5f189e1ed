// The two JSON files that keep rates from one run to the next.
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

// It is only a cache, so a file that cannot be read counts as empty.
HostRates read_host_rates(const std::string& path);
std::string to_json(const HostRates& rates);

struct SavedProfile {
  struct Entry {
    std::string key;
    plan::WorkRates rates;

    auto fields() { return std::tie(key, rates); }
  };

  std::string gpu_name{};  // that the GPU rates are of
  std::vector<Entry> entries{};

  auto fields() { return std::tie(gpu_name, entries); }
};

// Empty if the file is, or is missing. Anything else that is no profile is an error, since the job
// would go on to replace it.
SavedProfile read_profile(const std::string& path);
std::string to_json(const SavedProfile& profile);

}  // namespace hmr::detail
