// Runs the passes. Some see the whole plan before its first stage runs. The others see one stage
// just before it runs, when the true size of its input is known.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/plan_context.hpp"
#include "plan/stage.hpp"

namespace hmr::detail::plan {

void optimize_plan(Plan& plan, const PlanContext& context);

// The stage's Scan must have been given its input.
void optimize_stage(Stage& stage, const PlanContext& context);

// Parses the value of HMR_DISABLED_PASSES. Throws if it names an unknown pass.
std::vector<std::string> parse_pass_names(std::string_view list);

}  // namespace hmr::detail::plan
