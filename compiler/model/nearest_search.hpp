// Recognizes the loops of k-means and its like, for which the runtime has a quicker way to the same
// answer.
#pragma once

#include "model/lane_code.hpp"

namespace hmrc::lanes {

// Sets Scope::search wherever it applies. The branches must have been flattened.
void find_nearest_searches(Code& code);

}  // namespace hmrc::lanes
