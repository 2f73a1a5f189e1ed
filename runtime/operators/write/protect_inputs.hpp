// Keeps a job from writing over its own inputs, or one of its outputs over another.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <hmr/runtime/config.hpp>

#include "io/input_overlap.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

// Returns the paths that the records of `node` were read from, also through caches, each once.
std::vector<std::string> input_paths_of(const NodePtr& node);

// Collective, before an action on `node` computes anything. It checks the action's `output`, the
// logs of bad rows, and the job's report, trace, summary and profile.
void protect_inputs(const NodePtr& node, const std::optional<PlannedOutput>& output = {});

// Rank 0 calls this to get the absolute paths of the report, the trace, the summary and the
// profile. They may be written before any input is known, so it throws if one would replace a file
// of another kind.
std::vector<std::string> check_job_records(const Config& settings);

}  // namespace hmr::detail
