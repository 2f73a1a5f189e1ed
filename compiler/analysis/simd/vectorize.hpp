#pragma once

#include "analysis/captures/lambdas.hpp"
#include "analysis/simd/vectorizing.hpp"

namespace hmrc {

// Gives lane code to each lambda that can run several records through its loops at once.
void vectorize(Unit& unit, const LiftedLambdas& lambdas,
               const std::vector<const LiftedLambda*>& in_order, Vectorizing wish);

}  // namespace hmrc
