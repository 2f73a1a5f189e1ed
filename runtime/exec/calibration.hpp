// The hardware's rates, by which the plan decides.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "exec/rate_files.hpp"
#include "net/channel.hpp"

namespace hmr::detail {

// What is known of this host's GPUs without starting them, from a file that earlier runs have left.
// Any thread may call it. If the file cannot be written, the next run only knows less.
class GpuCalibration {
 public:
  // By default the folder is hmr, in the user's cache.
  explicit GpuCalibration(const std::optional<std::string>& folder);

  // Calls `ask` only if no GPUs are remembered under this key.
  GpuSurvey survey(const std::string& key, const std::function<GpuSurvey()>& ask);
  std::optional<GpuRates> rates_of(const std::string& gpu_name);
  void record(const std::string& gpu_name, const GpuRates& rates);

 private:
  void save() const;

  std::string path_;  // empty if there is no cache
  std::mutex mutex_;
  HostRates known_;
};

// Collective. It takes far less time than MPI needs to start, so no file keeps it.
LinkRates calibrate_link(Channel& channel, std::size_t probe_bytes);

}  // namespace hmr::detail
