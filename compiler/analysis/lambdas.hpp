#pragma once

#include <map>
#include <vector>

#include "analysis/survey.hpp"

namespace hmrc {

// One instantiation of a lambda that runs on every device.
struct LiftedLambda {
  struct TypedCapture {
    Capture capture;
    clang::QualType type;
  };

  const clang::LambdaExpr* expression;
  Lambda written;  // as far as this instantiation shows
  std::vector<TypedCapture> captures{};
};

using LiftedLambdas = std::map<const clang::CXXRecordDecl*, LiftedLambda>;

// Finds the HMR_FN lambdas and the lambdas that those capture, and checks the types of their
// captures.
LiftedLambdas lift_lambdas(Unit& unit, const Survey& survey);

}  // namespace hmrc
