#pragma once

#include <map>
#include <vector>

#include "analysis/captures/lambda_environment.hpp"

namespace hmrc {

// One instantiation of a lambda that runs on every device.
struct LiftedLambda {
  const clang::LambdaExpr* expression;
  std::size_t text;  // its index in Program::lambdas
  const LambdaEnvironment* environment;
  // For a generic lambda, these are only the instantiations that an operator reaches, since the
  // host may call it with anything.
  std::vector<const clang::FunctionDecl*> bodies{};
};

using LiftedLambdas = std::map<const clang::CXXRecordDecl*, LiftedLambda>;

// Finds the HMR_FN lambdas and the lambdas that they capture, and checks the types of their
// captures.
LiftedLambdas lift_lambdas(Unit& unit, const CodeIndex& code_index, EnvironmentFinder& finder);

}  // namespace hmrc
