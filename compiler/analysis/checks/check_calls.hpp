#pragma once

#include "analysis/captures/lambdas.hpp"

namespace hmrc {

// Follows everything that these lambdas call, through the standard library too, and reports what
// only the CPU can do: at the user's last line on the way there, with the calls before and after as
// notes.
void check_calls(Unit& unit, const std::vector<const LiftedLambda*>& lambdas);

}  // namespace hmrc
