// Recognizes a reducer that is a sum, a minimum or a maximum in each field. The kernels can use a
// GPU's atomics in its place, and a shuffle before it need not fix its order.
#pragma once

#include <vector>

#include "analysis/ast/unit.hpp"
#include "analysis/captures/lambdas.hpp"

namespace hmrc {

// One operation for each number in the value, if `sink` is a Combine or a Merge whose lambda
// provably does just those. Else it is empty.
std::vector<FieldOp> recognize_reducer(Unit& unit, const clang::CXXRecordDecl* sink,
                                       bool wants_remarks);

// Sets Lambda::commutes for the lambdas that are such a reducer in every `reduce` that has them.
void find_commuting_reducers(Unit& unit, const LiftedLambdas& lambdas);

}  // namespace hmrc
