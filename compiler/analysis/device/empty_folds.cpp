#include "analysis/device/empty_folds.hpp"

#include <clang/AST/ExprCXX.h>

#include <vector>

#include "analysis/ast/walk.hpp"

namespace hmrc {

using namespace clang;

namespace {

// An instantiation has an operator for each element, at the place of the ellipsis. With no element
// and no start, it has a constant there.
bool is_empty_in(const CXXFoldExpr* fold, const LambdaExpr* lambda) {
  const Expr* start = fold->getInit();
  bool has_start = false;
  bool has_more = false;
  const auto note = [&](const Stmt* statement) {
    const auto* expression = dyn_cast<Expr>(statement);
    if (expression == nullptr) return;
    const auto* unexpanded = dyn_cast<CXXFoldExpr>(expression);
    const SourceLocation place =
        unexpanded != nullptr ? unexpanded->getEllipsisLoc() : expression->getExprLoc();
    if (place == fold->getEllipsisLoc()) {
      (isa<CXXBoolLiteralExpr, CXXScalarValueInitExpr>(expression) ? has_start : has_more) = true;
    }
    has_start |= start != nullptr && expression->getSourceRange() == start->getSourceRange();
  };
  walk(lambda->getBody(), {.on_statement = note});
  return has_start && !has_more;
}

}  // namespace

SourceLocation find_empty_left_fold(const Decl* root) {
  std::vector<const CXXFoldExpr*> folds;
  std::vector<const LambdaExpr*> lambdas;
  const auto note = [&](const Stmt* statement) {
    const auto* fold = dyn_cast<CXXFoldExpr>(statement);
    if (fold != nullptr && fold->isLeftFold()) folds.push_back(fold);
    const auto* lambda = dyn_cast<LambdaExpr>(statement);
    if (lambda != nullptr && lambda->isGenericLambda()) lambdas.push_back(lambda);
  };
  walk(root, {.on_statement = note});
  for (const CXXFoldExpr* fold : folds) {
    for (const LambdaExpr* lambda : lambdas) {
      if (is_empty_in(fold, lambda)) return fold->getBeginLoc();
    }
  }
  return {};
}

}  // namespace hmrc
