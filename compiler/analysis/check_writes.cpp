#include "analysis/check_writes.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

// Like operator[] or begin(): it only hands out access, and works on a const object too.
bool has_const_twin(const CXXMethodDecl* method) {
  return llvm::any_of(method->getParent()->lookup(method->getDeclName()),
                      [](const NamedDecl* each) {
                        const auto* twin = dyn_cast_or_null<CXXMethodDecl>(each->getAsFunction());
                        return twin != nullptr && twin->isConst();
                      });
}

// The object that a call of a non-const method acts on.
const Expr* mutable_object(const CallExpr* call) {
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
  if (method == nullptr || !method->isInstance() || method->isConst()) return nullptr;
  const auto* member_call = dyn_cast<CXXMemberCallExpr>(call);
  return member_call != nullptr ? member_call->getImplicitObjectArgument() : call->getArg(0);
}

// What `part` is a member or an element of.
const Expr* whole_of(const Expr* part) {
  if (const auto* member = dyn_cast<MemberExpr>(part)) return member->getBase();
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(part)) return element->getBase();
  if (const auto* unary = dyn_cast<UnaryOperator>(part)) {
    return unary->getOpcode() == UO_Deref ? unary->getSubExpr() : nullptr;
  }
  if (const auto* call = dyn_cast<CallExpr>(part)) {
    if (const Expr* object = mutable_object(call)) return object;
    const auto* op = dyn_cast<CXXOperatorCallExpr>(call);
    return op != nullptr && op->getOperator() == OO_Star && op->getNumArgs() == 1 ? op->getArg(0)
                                                                                  : nullptr;
  }
  // A local reference stands for what it was bound to, as a range-for's iterator does for its
  // range.
  const auto* name = dyn_cast<DeclRefExpr>(part);
  const auto* local = name == nullptr ? nullptr : dyn_cast<VarDecl>(name->getDecl());
  const bool is_alias = local != nullptr && !isa<ParmVarDecl>(local) &&
                        (local->getType()->isReferenceType() || local->isImplicit());
  return is_alias && local->getInit() != part ? local->getInit() : nullptr;
}

class WriteChecker {
 public:
  WriteChecker(Unit& unit, const LiftedLambda& lambda) : unit_(unit), lambda_(lambda) {}

  void statement(const Stmt* node) const {
    if (const auto* binary = dyn_cast<BinaryOperator>(node)) {
      if (binary->isAssignmentOp()) written(binary->getLHS());
    } else if (const auto* unary = dyn_cast<UnaryOperator>(node)) {
      if (unary->isIncrementDecrementOp()) written(unary->getSubExpr());
    } else if (const auto* invocation = dyn_cast<CallExpr>(node)) {
      call(invocation);
    }
  }

 private:
  void call(const CallExpr* call) const {
    const FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr) return;
    const Expr* object = mutable_object(call);
    if (object != nullptr && !has_const_twin(cast<CXXMethodDecl>(callee))) written(object);

    // A template would deduce a const type instead, so only std::swap is sure to write.
    const bool is_swap = callee->getIdentifier() != nullptr && callee->getName() == "swap";
    if (callee->getPrimaryTemplate() != nullptr && !is_swap) return;
    const unsigned skipped = isa<CXXOperatorCallExpr>(call) && isa<CXXMethodDecl>(callee) ? 1 : 0;
    for (unsigned i = 0; i < callee->getNumParams() && i + skipped < call->getNumArgs(); ++i) {
      const QualType parameter = callee->getParamDecl(i)->getType();
      if (parameter->isLValueReferenceType() && !parameter->getPointeeType().isConstQualified()) {
        written(call->getArg(i + skipped));
      }
    }
  }

  void written(const Expr* target) const {
    const auto* own = dyn_cast<DeclRefExpr>(target->IgnoreParenImpCasts());
    if (own != nullptr && own->getDecl()->isImplicit()) return;  // a range-for steps its iterator
    for (const Expr* part = target; part != nullptr; part = whole_of(part)) {
      part = part->IgnoreParenImpCasts();
      if (const std::string name = capture_named_by(part); !name.empty()) {
        return unit_.error(target->getExprLoc(),
                           "an HMR_FN lambda cannot write to its capture '" + name +
                               "', since each rank and device has its own copy: return the value, "
                               "and combine it with sum, reduce or accumulate");
      }
    }
  }

  [[nodiscard]] std::string capture_named_by(const Expr* expression) const {
    if (const auto* name = dyn_cast<DeclRefExpr>(expression)) {
      const auto is_this_one = [&](const LambdaCapture& each) {
        return each.capturesVariable() && each.getCapturedVar() == name->getDecl();
      };
      const bool captured = llvm::any_of(lambda_.expression->captures(), is_this_one);
      return captured ? name->getDecl()->getNameAsString() : "";
    }
    const auto* member = dyn_cast<MemberExpr>(expression);
    if (member == nullptr || !isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts())) return "";
    const Capture field{Capture::Kind::kMember, member->getMemberNameInfo().getAsString()};
    return llvm::is_contained(lambda_.written.captures, field) ? field.name : "";
  }

  Unit& unit_;
  const LiftedLambda& lambda_;
};

}  // namespace

void check_writes(Unit& unit, const LiftedLambda& lambda) {
  const WriteChecker checker(unit, lambda);
  for (const FunctionDecl* body : call_operators(lambda.expression->getLambdaClass())) {
    for_each_evaluated(body, [&](const Stmt* node) { checker.statement(node); });
  }
}

}  // namespace hmrc
