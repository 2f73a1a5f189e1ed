#pragma once

#include "analysis/captures/lambdas.hpp"

namespace hmrc {

// Reports each write to a capture.
void check_writes(Unit& unit, const LiftedLambda& lambda);

// Warns of each call that the lambda reaches in which one argument changes a variable that another
// uses. g++ evaluates arguments from the right and nvcc from the left, so the devices would differ.
// Returns false if there is such a call.
bool check_argument_order(Unit& unit, const LiftedLambda& lambda);

}  // namespace hmrc
