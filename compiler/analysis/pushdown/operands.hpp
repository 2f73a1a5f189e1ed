// Finds the expressions of a filter that have one value for all records.
#pragma once

#include <clang/AST/ExprCXX.h>

#include <optional>

#include "analysis/ast/unit.hpp"

namespace hmrc::pushdown {

// Returns the expression without the conversions around it, or null if an implicit one could change
// its value.
const clang::Expr* without_exact_conversions(const clang::Expr* expression,
                                             const clang::ASTContext& ast);

// Returns the text of an expression of `lambda`, if that text means the same in a second lambda
// with the same captures, and evaluating it there can neither have an effect nor crash.
std::optional<Range> operand_text(const Unit& unit, const clang::LambdaExpr* lambda,
                                  const clang::Expr* expression);

}  // namespace hmrc::pushdown
