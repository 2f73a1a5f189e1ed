// What the ranks tell each other when a Context is created, and what they conclude from it.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/fault.hpp"
#include "base/topology.hpp"
#include "exec/calibration.hpp"

namespace hmr::detail {

struct Handshake {
  Placement placement;
  plan::Settings settings;
  GpuSurvey gpus;
  SavedProfile profile;  // set on rank 0 only
  std::vector<std::string> warnings;

  auto fields() { return std::tie(placement, settings, gpus, profile, warnings); }
};

// Both throw if the settings cannot be met. `calibration` is null in a program without CUDA.
Handshake make_handshake(const Config& settings, GpuCalibration* calibration, bool is_alone);
plan::Settings settings_of_job(const std::vector<Handshake>& handshakes);

void print_warnings(const std::vector<Handshake>& handshakes);
// Returns a warning if a launcher's binding seems to have left cores idle.
std::optional<std::string> describe_binding(const std::vector<Handshake>& handshakes);

// Returns the default memory budget of a rank.
std::uint64_t share_of_host(const std::vector<Handshake>& handshakes, int rank);

std::vector<Placement> placements_of(const std::vector<Handshake>& handshakes);

}  // namespace hmr::detail
