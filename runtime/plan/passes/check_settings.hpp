#pragma once

#include "plan/plan_context.hpp"
#include "plan/stage.hpp"

namespace hmr::detail::plan {

// Throws, with the reason, if a stage cannot be run as `with` has configured it. The job's settings
// apply wherever they can, but a stage's own must all have their effect.
void refuse_the_impossible(const Plan& plan, const PlanContext& context);

}  // namespace hmr::detail::plan
