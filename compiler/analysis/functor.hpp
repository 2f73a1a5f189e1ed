// A lifted lambda as a struct: its captures are the fields, and its text is the call operator.
#pragma once

#include <string>

#include "analysis/device_names.hpp"
#include "analysis/lambdas.hpp"

namespace hmrc {

// Why this lambda cannot be written outside its function; empty if it can.
std::string functor_obstacle(const Unit& unit, const LiftedLambda& lambda);

SlicePiece make_functor(const Unit& unit, DeviceNames& names, const LiftedLambda& lambda);

// Aliases and constants that stand for the template parameters of a function that holds lambdas.
SlicePiece make_template_aliases(DeviceNames& names, const clang::FunctionDecl* function);

}  // namespace hmrc
