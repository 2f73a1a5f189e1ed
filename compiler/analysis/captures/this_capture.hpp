// Handles captures of `this`. A lambda captures each data member that it names. For the methods
// that it calls, it captures a partial object with only the members that they use.
#pragma once

#include <vector>

#include "analysis/captures/lambdas.hpp"
#include "analysis/captures/variable_capture.hpp"

namespace hmrc {

// Adds those captures to `lambda`, with the edits that make its body name them.
std::vector<CaptureUse> capture_this(Unit& unit, const CodeIndex::LambdaText& text, Lambda& lambda);

// Lists the members that the methods use, and checks their types.
void capture_members_of_methods(Unit& unit, const CodeIndex& code_index,
                                const LiftedLambda& lambda);

}  // namespace hmrc
