#include "analysis/survey.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

#include "analysis/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

bool names_kernel(const CallExpr* call) {
  const FunctionDecl* callee = call->getDirectCallee();
  return callee != nullptr && callee->getIdentifier() != nullptr && callee->getName() == "kernel" &&
         callee->getPrimaryTemplate() != nullptr && is_within(callee, "hmr");
}

}  // namespace

Survey survey(const Unit& unit) {
  Survey found;
  const auto on_statement = [&](const Stmt* statement) {
    const auto* call = dyn_cast<CallExpr>(statement);
    if (call != nullptr && names_kernel(call)) found.kernel_calls.push_back(call);
    const auto* lambda = dyn_cast<LambdaExpr>(statement);
    if (lambda == nullptr || lambda->getLambdaClass()->isDependentContext()) return;
    if (found.lambda_of_closure.emplace(lambda->getLambdaClass(), lambda).second) {
      found.lambdas.push_back(lambda);
    }
  };
  const auto on_declaration = [&](const Decl* decl) {
    if (const auto* directive = dyn_cast<UsingDirectiveDecl>(decl)) {
      if (!directive->isImplicit()) found.using_directives.push_back(directive);
    } else if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
      if (function->getOverloadedOperator() == OO_EqualEqual && !function->isImplicit() &&
          function->getTemplateInstantiationPattern(false) == nullptr) {
        found.equality_operators.push_back(function);
      }
    }
  };
  for (const Decl* decl : unit.ast().getTranslationUnitDecl()->decls()) {
    if (unit.is_users(decl)) walk(decl, {on_statement, on_declaration});
  }
  return found;
}

bool is_marked(const CXXRecordDecl* closure) {
  if (closure == nullptr || !closure->isLambda()) return false;
  return llvm::any_of(closure->getLambdaCallOperator()->specific_attrs<AnnotateAttr>(),
                      [](const AnnotateAttr* mark) { return mark->getAnnotation() == "hmr"; });
}

std::vector<const FunctionDecl*> call_operators(const CXXRecordDecl* closure) {
  const FunctionTemplateDecl* generic = closure->getDependentLambdaCallOperator();
  if (generic == nullptr) return {closure->getLambdaCallOperator()};
  return {generic->specializations().begin(), generic->specializations().end()};
}

}  // namespace hmrc
