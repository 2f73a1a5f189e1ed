// Derives, for each stage that reads columns, which of them it reads, which it only copies, and a
// predicate that its rows must satisfy. The runtime pushes those down to the scans.
#pragma once

#include "analysis/captures/lambdas.hpp"

namespace hmrc {

// Fills in Program::flows, and the operands of the filters.
void derive_stage_flows(Unit& unit, const LiftedLambdas& lambdas);

}  // namespace hmrc
