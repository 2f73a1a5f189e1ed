// Describes an optimized stage in words, for both the text and the Graphviz output.
#pragma once

#include <string>
#include <vector>

#include "plan/plan_context.hpp"
#include "plan/stage.hpp"

namespace hmr::detail::plan {

struct PlanNode {
  std::string name;  // such as CPUMap
  std::string what;
  Reasons why{};
};

// The levels run from the input down. Each has a node for the CPUs, one for the GPUs, or both.
using Levels = std::vector<std::vector<PlanNode>>;

Levels describe(const Stage& stage, const Machine& machine);

}  // namespace hmr::detail::plan
