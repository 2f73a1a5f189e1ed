#include "exec/calibration.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <filesystem>

#include "base/seconds_since.hpp"
#include "base/settings.hpp"
#include "base/topology.hpp"
#include "io/output_file.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

std::filesystem::path cache_folder() {
  const auto absolute = [](const char* name) {
    const std::string_view value = variable_text(name);
    return std::filesystem::path(value.starts_with('/') ? value : "");
  };
  if (const auto cache = absolute("XDG_CACHE_HOME"); !cache.empty()) return cache / "hmr";
  const auto home = absolute("HOME");
  return home.empty() ? home : home / ".cache/hmr";
}

// Returns, on rank 0, the time to broadcast `buffer` and gather an empty reply.
double seconds_down_and_up(Channel& channel, const Buffer& buffer) {
  const auto start = std::chrono::steady_clock::now();
  broadcast(channel, buffer);
  all_gather_buffers(channel, {});
  return seconds_since(start);
}

}  // namespace

// The file is named after the host, since a home folder is often shared by all hosts.
GpuCalibration::GpuCalibration(const std::optional<std::string>& folder) {
  const std::filesystem::path cache = folder ? std::filesystem::path(*folder) : cache_folder();
  if (cache.empty()) return;
  path_ = cache / (this_placement().host + ".json");
  known_ = read_host_rates(path_);
}

GpuSurvey GpuCalibration::survey(const std::string& key, const std::function<GpuSurvey()>& ask) {
  const std::scoped_lock lock(mutex_);
  if (!key.empty() && key == known_.survey_key) return {known_.surveyed, {}};
  GpuSurvey found = ask();
  // An unusable GPU may be repaired at any time, so a survey that has one is not cached.
  if (!key.empty() && !found.visible.empty() &&
      std::ranges::all_of(found.visible, &GpuInfo::is_usable)) {
    known_.survey_key = key;
    known_.surveyed = found.visible;
    save();
  }
  return found;
}

std::optional<GpuRates> GpuCalibration::rates_of(const std::string& gpu_name) {
  const std::scoped_lock lock(mutex_);
  const auto found = known_.by_gpu_name.find(gpu_name);
  return found == known_.by_gpu_name.end() ? std::nullopt : std::optional(found->second);
}

void GpuCalibration::record(const std::string& gpu_name, const GpuRates& rates) {
  const std::scoped_lock lock(mutex_);
  known_.by_gpu_name[gpu_name] = rates;
  save();
}

void GpuCalibration::save() const try {
  if (path_.empty()) return;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path());
  OutputFile file(path_);
  file.write(to_json(known_));
  file.commit();
} catch (const std::exception&) {
  return;
}

LinkRates calibrate_link(Channel& channel, std::size_t probe_bytes) {
  if (channel.size() == 1) return {};
  const Buffer probe(probe_bytes);
  std::memset(probe.data(), 0, probe.size());
  // There are two rounds, since the first messages also set up the connections.
  double empty = 1e9;
  double full = 1e9;
  for (int round = 0; round < 2; ++round) {
    full = std::min(full, seconds_down_and_up(channel, probe));
    empty = std::min(empty, seconds_down_and_up(channel, {}));
  }
  const double depth = std::bit_width(static_cast<unsigned>(channel.size() - 1));
  const LinkRates rates{
      empty / depth, static_cast<double>(probe_bytes) * depth / std::max(full - empty, full / 2)};
  return unpack<LinkRates>(broadcast(channel, pack(rates)));
}

}  // namespace hmr::detail
