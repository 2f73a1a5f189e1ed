// Proves that a term is the sum, the minimum or the maximum of one leaf of a reducer's arguments.
//
// The term is evaluated once for each possible relation of that leaf's two values: less, equal,
// greater, or with a NaN. Nothing is assumed about the other leaves or the values themselves, so
// whatever depends on those is unknown.
#pragma once

#include "analysis/reducers/terms.hpp"
#include "model/program.hpp"

namespace hmrc::reducers {

std::optional<FieldOp> find_field_op(const Terms& terms, Id result, std::size_t leaf,
                                     NumberType type);

}  // namespace hmrc::reducers
