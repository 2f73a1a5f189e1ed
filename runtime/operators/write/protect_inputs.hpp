// Keeps a job from writing over its own inputs, or one of its outputs over another.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <hmr/runtime/config.hpp>

#include "io/input_overlap.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

// The paths that the records of `node` come from, also by way of caches. Each is listed once.
std::vector<std::string> input_paths_of(const NodePtr& node);

// Collective, before an action on `node` computes anything. It checks the action's `output`, the
// logs of bad rows, and the job's report, trace, summary and profile.
void protect_inputs(const NodePtr& node, const std::optional<PlannedOutput>& output = {});

// For rank 0. The absolute paths of the report, the trace, the summary and the profile. These may
// be written before any input is known, so it throws if one would replace a file of another kind.
std::vector<std::string> check_job_records(const Config& settings);

}  // namespace hmr::detail
