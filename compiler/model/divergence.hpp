#pragma once

#include "model/lane_code.hpp"

namespace hmrc::lanes {

// Sets `varies`, `is_masked`, `diverges` and `rejoins`.
//
// Lanes diverge at a branch on a varying condition, and at an exit that only some of them take.
// They reconverge at the end of that branch or scope. A variable varies if it is assigned in
// between and is live after that point. So the counter of a loop that lanes leave one by one is
// still uniform, since it ends with the loop.
void find_divergence(Code& code);

}  // namespace hmrc::lanes
