// Lists and names the user's lambdas, for plans and messages.
#pragma once

#include <span>
#include <string>

#include "plan/node.hpp"
#include "plan/plan_context.hpp"
#include "plan/stage.hpp"

namespace hmr::detail::plan {

LambdaList lambdas_of(std::span<const Step> steps);

// Returns text such as "map at a.cpp:3, filter at a.cpp:4". A long list is cut short.
std::string name_uses(std::span<const LambdaUse> lambdas);

// Explains why these steps cannot run on a GPU of this job. Empty if they can.
std::string why_not_on_gpus(std::span<const Step> steps, const Machine& machine);

// The same for the stage's reduce_by_key or operator.
std::string why_reduce_is_not_on_gpus(const Stage& stage, const Machine& machine);

}  // namespace hmr::detail::plan
