#pragma once

#include <vector>

#include "analysis/captures/lambdas.hpp"

namespace hmrc {

// Lists the stages whose lambdas are all marked and whose records a GPU can hold, and extracts the
// part of the program that their kernels need. nvcc sees nothing else. Returns the declarations of
// that slice.
std::vector<const clang::Decl*> slice_stages(Unit& unit, const LiftedLambdas& lambdas,
                                             EnvironmentFinder& finder, bool wants_remarks);

}  // namespace hmrc
