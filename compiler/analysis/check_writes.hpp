#pragma once

#include "analysis/lambdas.hpp"

namespace hmrc {

// Reports each write to a capture. One that this misses, such as through an iterator, still fails
// in the host compiler, since the lifted lambda sees its captures as const.
void check_writes(Unit& unit, const LiftedLambda& lambda);

}  // namespace hmrc
