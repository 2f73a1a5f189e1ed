// Decides whether a row can be dropped before a lambda has seen it.
#pragma once

#include "analysis/captures/lambdas.hpp"

namespace hmrc::pushdown {

// Whether nothing that the lambda can reach adds to a counter, or fails on purpose. The other
// checks have shown that it writes to nothing outside itself.
bool is_pure(const Unit& unit, const LiftedLambda& lambda);

}  // namespace hmrc::pushdown
