#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plan/plan_context.hpp"
#include "plan/stage.hpp"

namespace hmr::detail::plan {

// Runs the passes over a stage whose Scan has been given its input. The engine calls it only when
// the stage before has run, so that it goes by true sizes.
void refine(Stage& stage, const PlanContext& context);

// What a refined stage is expected to leave for the next, in a plan that is not run.
std::shared_ptr<MaterializedDataset> predict_records(const Stage& stage,
                                                     const PlanContext& context);

// The names in HMR_DISABLED_PASSES. Throws if one is of no pass.
std::vector<std::string> parse_pass_names(std::string_view list);

}  // namespace hmr::detail::plan
