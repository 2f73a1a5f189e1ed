// Derives from a filter a predicate that a scan can evaluate by itself.
#pragma once

#include "analysis/captures/lambdas.hpp"
#include "analysis/pushdown/column_tracer.hpp"

namespace hmrc::pushdown {

// Returns a predicate that holds for every record that the filter keeps. It is made of the filter's
// comparisons of a column with an invariant operand, and takes any other condition for true. The
// tracer must just have traced `body`. The operands are added to the filter's Lambda.
Predicate derive_predicate(const Unit& unit, ColumnTracer& tracer, const LiftedLambda& filter,
                           const clang::FunctionDecl* body, int step);

}  // namespace hmrc::pushdown
