#include "analysis/checks/check_writes.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/instantiation.hpp"
#include "analysis/ast/walk.hpp"
#include "analysis/checks/writes.hpp"

namespace hmrc {
namespace {

using namespace clang;

void report_writes(Unit& unit, const LiftedLambda& lambda, const ValueDecl* target,
                   const std::string& name) {
  for (const FunctionDecl* body : lambda.bodies) {
    for (const auto& [expression, deepest] : find_writes(body, target)) {
      unit.error(expression->getExprLoc(),
                 "an HMR_FN lambda cannot write to its capture '" + name +
                     "', since each rank and device has its own copy: return the value, and "
                     "combine it with sum, reduce or accumulate");
      if (deepest.isValid()) unit.note(deepest, "it is written here");
    }
  }
}

// Returns the arguments whose order of evaluation is unspecified. Braces and a few operators
// evaluate from the left.
std::vector<const Expr*> unordered_arguments(const Stmt* statement) {
  if (const auto* construction = dyn_cast<CXXConstructExpr>(statement)) {
    if (construction->isListInitialization()) return {};
    return {construction->arg_begin(), construction->arg_end()};
  }
  const auto* call = dyn_cast<CallExpr>(statement);
  if (call == nullptr) return {};
  const auto* spelt = dyn_cast<CXXOperatorCallExpr>(call);
  if (spelt == nullptr) return {call->arg_begin(), call->arg_end()};
  if (spelt->getOperator() == OO_Call) return {call->arg_begin() + 1, call->arg_end()};
  const bool is_ordered =
      spelt->isAssignmentOp() || llvm::is_contained({OO_LessLess, OO_GreaterGreater, OO_Subscript,
                                                     OO_AmpAmp, OO_PipePipe, OO_Comma},
                                                    spelt->getOperator());
  if (is_ordered) return {};
  return {call->arg_begin(), call->arg_end()};
}

// A variable that can change, or a member of `this`.
const ValueDecl* changeable_in(const Stmt* statement) {
  const auto* expression = dyn_cast<Expr>(statement);
  if (expression == nullptr || expression->getType().isNull() ||
      expression->getType().isConstQualified())
    return nullptr;
  if (const auto* name = dyn_cast<DeclRefExpr>(statement))
    return dyn_cast<VarDecl>(name->getDecl());
  const auto* member = dyn_cast<MemberExpr>(statement);
  return member != nullptr && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts())
             ? dyn_cast<FieldDecl>(member->getMemberDecl())
             : nullptr;
}

class OrderChecker {
 public:
  OrderChecker(Unit& unit, const FunctionDecl* function) : unit_(unit), function_(function) {
    for_each_evaluated(function, [&](const Stmt* statement) {
      if (const ValueDecl* named = changeable_in(statement)) add_once(targets_, named);
      if (isa<CXXThisExpr>(statement)) add_once(targets_, nullptr);
    });
  }

  // Returns whether it has warned.
  bool check(const Stmt* call) {
    const std::vector<const Expr*> arguments = unordered_arguments(call);
    if (arguments.size() < 2 ||
        llvm::none_of(arguments, [&](auto* each) { return has_effects(each); }))
      return false;
    for (const ValueDecl* target : targets_) {
      std::size_t writers = 0;
      std::size_t readers = 0;
      for (const Expr* argument : arguments) {
        const bool is_writer = writes(argument, target);
        writers += is_writer ? 1 : 0;
        readers += !is_writer && reads(argument, target) ? 1 : 0;
      }
      if (writers == 0 || writers + readers < 2) continue;
      const std::string name = target == nullptr ? "'*this'"
                               : isa<DecompositionDecl>(target)
                                   ? "a structured binding"
                                   : "'" + target->getNameAsString() + "'";
      unit_.warning(
          cast<Expr>(call)->getExprLoc(),
          "one argument of this call changes " + name +
              " and another uses it, in an order that differs between devices: compute them "
              "in statements of their own");
      return true;
    }
    return false;
  }

 private:
  [[nodiscard]] bool has_effects(const Expr* argument) const {
    return !argument->isInstantiationDependent() && argument->HasSideEffects(unit_.ast());
  }

  bool any_part(const Expr* argument, llvm::function_ref<bool(const Stmt*)> test) const {
    bool found = false;
    for_each_evaluated(argument, unit_.ast(),
                       [&](const Stmt* part) { found = found || test(part); });
    return found;
  }

  bool writes(const Expr* argument, const ValueDecl* target) {
    const auto [entry, is_new] = writes_.try_emplace(target);
    if (is_new) entry->second = find_writes(function_, target);
    return any_part(argument, [&, &all = entry->second](const Stmt* part) {
      // A write to one member is checked for that member alone.
      const auto* call = dyn_cast<CXXMemberCallExpr>(part);
      const bool is_on_this =
          call != nullptr &&
          isa<CXXThisExpr>(call->getImplicitObjectArgument()->IgnoreParenImpCasts());
      return (target != nullptr || is_on_this) &&
             std::ranges::count(all, part, &Write::expression) != 0;
    });
  }

  bool reads(const Expr* argument, const ValueDecl* target) const {
    return target != nullptr && any_part(argument, [&](const Stmt* part) {
             const auto* load = dyn_cast<ImplicitCastExpr>(part);
             return load != nullptr && load->getCastKind() == CK_LValueToRValue &&
                    changeable_in(load->getSubExpr()) == target;
           });
  }

  Unit& unit_;
  const FunctionDecl* function_;
  std::vector<const ValueDecl*> targets_;  // null for `*this`
  std::map<const ValueDecl*, std::vector<Write>> writes_;
};

}  // namespace

void check_writes(Unit& unit, const LiftedLambda& lambda) {
  const CXXRecordDecl* closure = lambda.expression->getLambdaClass();
  for (const LambdaCapture& capture : closure->captures()) {
    if (!capture.capturesVariable()) continue;
    report_writes(unit, lambda, capture.getCapturedVar(),
                  capture.getCapturedVar()->getNameAsString());
  }
  bool has_object = false;
  for (const Capture& capture : unit.program().lambdas[lambda.text].captures) {
    has_object |= capture.kind == Capture::Kind::kObject;
    if (capture.kind != Capture::Kind::kMember) continue;
    if (const FieldDecl* field = find_field(class_of_this(closure), capture.name)) {
      report_writes(unit, lambda, field, capture.name);
    }
  }
  if (has_object) report_writes(unit, lambda, nullptr, "*this");
}

bool check_argument_order(Unit& unit, const LiftedLambda& lambda) {
  bool depends_on_order = false;
  for (const FunctionDecl* function : reached_from(unit, lambda.bodies)) {
    OrderChecker checker(unit, function);
    for_each_evaluated(
        function, [&](const Stmt* statement) { depends_on_order |= checker.check(statement); });
  }
  return !depends_on_order;
}

}  // namespace hmrc
