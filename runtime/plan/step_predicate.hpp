#pragma once

#include <hmr/runtime/plan.hpp>

#include "source/predicate.hpp"

namespace hmr::detail::plan {

// What the step's filters demand of its input, with the operands that its lambdas have captured.
Predicate predicate_of(const Step& step);

}  // namespace hmr::detail::plan
