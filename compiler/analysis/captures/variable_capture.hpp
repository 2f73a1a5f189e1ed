// The local variables that a lambda captures.
#pragma once

#include <vector>

#include "analysis/captures/lambda_environment.hpp"

namespace hmrc {

struct CaptureUse {
  StandIn stand_in;
  clang::SourceLocation place;  // where it is first named
};

// Adds them to `lambda`, and returns those that are not constants.
std::vector<CaptureUse> capture_variables(Unit& unit, const CodeIndex::LambdaText& text,
                                          Lambda& lambda);

// A captured name becomes a reference, which would change its decltype. This edits each such
// decltype.
void keep_declared_types(Unit& unit, const clang::LambdaExpr* written, Lambda& lambda);

}  // namespace hmrc
