// What the planner can tell of the user's lambdas: their names, their effects and their kernels.
#pragma once

#include <span>
#include <string>

#include <hmr/abi/kernel.hpp>
#include <hmr/runtime/plan.hpp>

#include "plan/node.hpp"
#include "plan/plan_context.hpp"
#include "plan/stage.hpp"
#include "source/predicate.hpp"

namespace hmr::detail::plan {

LambdaList lambdas_of(std::span<const Step> steps);

// Returns text such as "map at a.cpp:3, filter at a.cpp:4". A long list is cut short.
std::string name_uses(std::span<const LambdaUse> lambdas);

// What the step's filters demand of its input, with the operands that its lambdas have captured.
Predicate predicate_of(const Step& step);

// Whether a step only rearranges the columns of its input, as `values` and most calls of `key_by`
// do. Its output can then borrow those columns, and the step need not run.
bool only_copies(const Kernel& kernel);

// Explains why these steps cannot run on a GPU of this job. Empty if they can.
std::string why_not_on_gpus(std::span<const Step> steps, const Machine& machine);

// The same for the stage's reduce_by_key or operator.
std::string why_reduce_is_not_on_gpus(const Stage& stage, const Machine& machine);

}  // namespace hmr::detail::plan
