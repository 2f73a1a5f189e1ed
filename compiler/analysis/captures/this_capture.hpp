// What a lambda captures through `this`: each data member that it names, and for the methods that
// it calls, an object in which only the members that those use exist.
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
