// Measures the hardware's rates for the planner's cost model.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "exec/rate_files.hpp"
#include "net/channel.hpp"

namespace hmr::detail {

// A cache file of what earlier runs have measured on this host's GPUs, so that the planner need not
// start them. Any thread may call it. A failure to write the file is ignored.
class GpuCalibration {
 public:
  // The default folder is `hmr` in the user's cache folder.
  explicit GpuCalibration(const std::optional<std::string>& folder);

  // Calls `ask` only if no survey is cached under this key.
  GpuSurvey survey(const std::string& key, const std::function<GpuSurvey()>& ask);
  std::optional<GpuRates> rates_of(const std::string& gpu_name);
  void record(const std::string& gpu_name, const GpuRates& rates);

 private:
  void save() const;

  std::string path_;  // empty if there is no cache
  std::mutex mutex_;
  HostRates known_;
};

// Collective. Measuring takes far less time than starting MPI, so the result is not cached.
LinkRates calibrate_link(Channel& channel, std::size_t probe_bytes);

}  // namespace hmr::detail
