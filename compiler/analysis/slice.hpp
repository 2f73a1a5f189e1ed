#pragma once

#include "analysis/analyze.hpp"
#include "analysis/check_calls.hpp"

namespace hmrc {

// Lists the stages whose lambdas are all marked and whose records own no memory, and gathers the
// part of the program that their kernels need. nvcc sees nothing else.
void slice_stages(Unit& unit, const Survey& survey, const LiftedLambdas& lambdas,
                  const CallChecker& calls, Kernels kernels);

}  // namespace hmrc
