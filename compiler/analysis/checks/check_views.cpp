#include "analysis/checks/check_views.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/ast/walk.hpp"
#include "analysis/checks/view_escapes.hpp"
#include "analysis/checks/view_types.hpp"

namespace hmrc {
namespace {

using namespace clang;

void check_function(Unit& unit, const FunctionDecl* function) {
  const FunctionDecl* body = function->getDefinition();
  if (body == nullptr || !unit.is_users(body) || !holds_address(body->getReturnType())) return;
  for (const auto& [returned, variable] : find_view_escapes(unit, body)) {
    const std::string what = variable == nullptr
                                 ? "a temporary"
                                 : "the local variable '" + variable->getNameAsString() + "'";
    unit.error(returned->getExprLoc(),
               "the lambda returns a view of " + what +
                   ", which ends before the view is read: return a std::string or an hmr::Text<N> "
                   "for text, and a std::vector or a std::array for numbers");
  }
}

void check_call_operators(Unit& unit, const CXXRecordDecl* callable) {
  for (const NamedDecl* found :
       callable->lookup(unit.ast().DeclarationNames.getCXXOperatorName(OO_Call))) {
    if (const auto* generic = dyn_cast<FunctionTemplateDecl>(found)) {
      for (const FunctionDecl* each : generic->specializations()) check_function(unit, each);
    } else if (const auto* plain = dyn_cast<FunctionDecl>(found)) {
      check_function(unit, plain);
    }
  }
}

// An operator's type does not say which function it was given, so these are found at the calls.
void check_named_functions(Unit& unit) {
  const auto on_statement = [&](const Stmt* statement) {
    const auto* call = dyn_cast<CXXMemberCallExpr>(statement);
    if (call == nullptr || call->getMethodDecl() == nullptr ||
        !is_within(call->getMethodDecl(), "hmr")) {
      return;
    }
    for (const Expr* argument : call->arguments()) {
      const auto* function = dyn_cast_or_null<FunctionDecl>(argument->getReferencedDeclOfCallee());
      if (function != nullptr) check_function(unit, function);
    }
  };
  for (const Decl* decl : unit.ast().getTranslationUnitDecl()->decls()) {
    if (unit.is_users(decl)) walk(decl, {.on_statement = on_statement});
  }
}

}  // namespace

void check_returned_views(Unit& unit) {
  bool has_named_functions = false;
  for (const ClassTemplateSpecializationDecl* bound : unit.instantiations("Bound")) {
    const QualType callable = type_arguments(bound).front();
    has_named_functions |= callable->isFunctionPointerType();
    if (const CXXRecordDecl* record = callable->getAsCXXRecordDecl())
      check_call_operators(unit, record);
  }
  if (has_named_functions) check_named_functions(unit);
}

}  // namespace hmrc
