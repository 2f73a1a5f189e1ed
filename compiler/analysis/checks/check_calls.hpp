#pragma once

#include "analysis/captures/lambdas.hpp"

namespace hmrc {

// Checks everything that these lambdas call, through the standard library too, and reports what
// only a CPU can do. The error is at the last of the user's lines on the call path, and the other
// calls are notes.
void check_calls(Unit& unit, const std::vector<const LiftedLambda*>& lambdas);

}  // namespace hmrc
