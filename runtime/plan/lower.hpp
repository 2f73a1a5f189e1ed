#pragma once

#include <optional>
#include <string>

#include "plan/stage.hpp"

namespace hmr::detail::plan {

struct Action {
  Ending ending;
  std::string name;             // with its line
  std::optional<Step> merge{};  // of a fold
  bool reads_all = true;
  bool has_gpu_form = false;  // a GPU can do a part of it, even with no lambda to run
};

// Cuts a lineage into stages, with the simplest correct plan: one map for each step, all on CPUs.
// It does not look at any input.
Plan lower(const NodePtr& node, const Action& action, bool has_checkpoints = false);

}  // namespace hmr::detail::plan
