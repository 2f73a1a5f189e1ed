#include "analysis/checks/check_views.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/ast/eigen_types.hpp"
#include "analysis/ast/walk.hpp"
#include "analysis/checks/view_escapes.hpp"
#include "analysis/checks/view_types.hpp"

namespace hmrc {
namespace {

using namespace clang;

// An expression over the arguments is fine if those are references, since it is evaluated while
// they are alive. Only a reducer gets that far: an expression cannot be a record.
void check_eigen_result(Unit& unit, const FunctionDecl* body) {
  if (!is_eigen_expression(body->getReturnType()->getAsCXXRecordDecl())) return;
  bool may_dangle = false;
  const auto on_name = [&](const NamedDecl* name) {
    const auto* variable = dyn_cast<VarDecl>(name);
    may_dangle |= variable != nullptr && variable->getDeclContext() == body &&
                  variable->getType()->isRecordType();
  };
  const auto on_statement = [&](const Stmt* statement) {
    const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(statement);
    may_dangle |=
        temporary != nullptr && fixed_eigen_coefficient(temporary->getType()->getAsCXXRecordDecl());
  };
  walk(body->getBody(), {.on_statement = on_statement, .on_name = on_name});
  if (!may_dangle) return;
  unit.error(body->getLocation(),
             "the lambda returns an expression of Eigen's, whose operands end before it is "
             "evaluated: call .eval() on it, or give the lambda a matrix as its return type");
}

void check_function(Unit& unit, const FunctionDecl* function) {
  const FunctionDecl* body = function->getDefinition();
  if (body == nullptr || !unit.is_users(body) || body->isDependentContext()) return;
  check_eigen_result(unit, body);
  if (!holds_address(body->getReturnType())) return;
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
