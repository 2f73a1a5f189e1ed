#include "analysis/pushdown/purity.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/library_shapes.hpp"
#include "analysis/ast/walk.hpp"

namespace hmrc::pushdown {
namespace {

using namespace clang;

bool has_effect(const Unit& unit, const FunctionDecl* callee) {
  if (const unsigned id = callee->getBuiltinID(); id != 0) {
    const Builtin::Context& builtins = unit.ast().BuiltinInfo;
    return !builtins.isConst(id) && !builtins.isPure(id) &&
           !builtins.isConstWithoutErrnoAndExceptions(id) && !builtins.isConstantEvaluated(id);
  }
  if (is_within(callee, "hmr")) {
    const auto* method = dyn_cast<CXXMethodDecl>(callee);
    return plain_name(callee) == "fail" ||
           (method != nullptr && is_one_of(method->getParent(), "hmr", {"Counter"}));
  }
  return !callee->isDefined() && !callee->isDefaulted() && !is_within(callee, "std");
}

}  // namespace

bool is_pure(const Unit& unit, const LiftedLambda& lambda) {
  bool holds = true;
  for (const FunctionDecl* function : reached_from(unit, lambda.bodies)) {
    for_each_evaluated(function, [&](const Stmt* statement) {
      const auto* call = dyn_cast<CallExpr>(statement);
      holds &= !isa<CXXThrowExpr, AsmStmt>(statement) &&
               (call == nullptr || call->getDirectCallee() != nullptr) &&
               llvm::none_of(callees_of(statement),
                             [&](const FunctionDecl* each) { return has_effect(unit, each); });
    });
  }
  return holds;
}

}  // namespace hmrc::pushdown
