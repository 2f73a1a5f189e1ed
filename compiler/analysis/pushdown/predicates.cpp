#include "analysis/pushdown/predicates.hpp"

#include <llvm/ADT/StringSwitch.h>

#include "analysis/ast/library_shapes.hpp"
#include "analysis/pushdown/operands.hpp"

namespace hmrc::pushdown {
namespace {

using namespace clang;
using Kind = PredicateNode::Kind;

struct Comparison {
  BinaryOperatorKind code;
  const Expr* left;
  const Expr* right;
};

// A built-in comparison, or one whose operator is HMR's or the standard library's.
std::optional<Comparison> as_comparison(const Unit& unit, const Expr* expression) {
  const auto is_known = [&](const Expr* operation) {
    const auto* call = dyn_cast<CallExpr>(operation);
    return call == nullptr || !unit.is_users(call->getDirectCallee());
  };
  std::optional<Comparison> found;
  if (const auto* builtin = dyn_cast<BinaryOperator>(expression)) {
    found = {builtin->getOpcode(), builtin->getLHS(), builtin->getRHS()};
  } else if (const auto* rewritten = dyn_cast<CXXRewrittenBinaryOperator>(expression)) {
    const auto form = rewritten->getDecomposedForm();
    if (is_known(form.InnerBinOp)) found = {form.Opcode, form.LHS, form.RHS};
  } else if (const auto* call = dyn_cast<CXXOperatorCallExpr>(expression)) {
    if (call->isComparisonOp() && is_known(call)) {
      found = {BinaryOperator::getOverloadedOpcode(call->getOperator()), call->getArg(0),
               call->getArg(1)};
    }
  }
  const bool compares =
      found && BinaryOperator::isComparisonOp(found->code) && found->code != BO_Cmp;
  return compares ? found : std::nullopt;
}

// The name of the method, if this calls one of a text with one argument and any default ones.
StringRef text_method_of(const CXXMemberCallExpr* call) {
  const bool fits =
      call != nullptr && call->getNumArgs() != 0 &&
      is_text(call->getImplicitObjectArgument()->getType()) &&
      llvm::all_of(llvm::drop_begin(call->arguments()), llvm::IsaPred<CXXDefaultArgExpr>);
  return fits ? plain_name(call->getDirectCallee()) : "";
}

bool can_leave(const Stmt* statement) {
  if (statement == nullptr || isa<LambdaExpr>(statement)) return false;
  return isa<ReturnStmt, GotoStmt, IndirectGotoStmt>(statement) ||
         llvm::any_of(statement->children(), can_leave);
}

// Whether comparing an optional that holds a `value` with an `other` is a test of the value which
// an absent one fails, as a scan's tests are. Any conversion would lie unseen within the library.
bool tests_value(Kind kind, QualType value, QualType other) {
  const bool fails_if_absent =
      kind == Kind::kEqual || kind == Kind::kGreater || kind == Kind::kAtLeast;
  const bool are_alike = value.getCanonicalType().getUnqualifiedType() ==
                             other.getCanonicalType().getUnqualifiedType() ||
                         (value->isSignedIntegerType() && other->isSignedIntegerType()) ||
                         (is_text(value) && (is_text(other) || other->isArrayType()));
  return fails_if_absent && are_alike && !value->isEnumeralType() && !other->isEnumeralType();
}

class PredicateFinder {
 public:
  PredicateFinder(const Unit& unit, ColumnTracer& tracer, const LiftedLambda& filter, int step)
      : unit_(unit), tracer_(tracer), filter_(filter), step_(step) {}

  // What holds if these statements return true.
  Predicate of_statements(llvm::ArrayRef<const Stmt*> rest) {
    rest = rest.drop_until(can_leave);
    if (rest.empty()) return {};
    if (const auto* exit = dyn_cast<ReturnStmt>(rest.front())) {
      return of_condition(exit->getRetValue(), true);
    }
    if (const auto* block = dyn_cast<CompoundStmt>(rest.front())) {
      return of_statements(std::vector<const Stmt*>(block->body_begin(), block->body_end()));
    }
    const auto* choice = dyn_cast<IfStmt>(rest.front());
    if (choice == nullptr || choice->isConstexpr() || choice->isConsteval() ||
        choice->getElse() != nullptr || can_leave(choice->getInit()) ||
        can_leave(choice->getCond()) || can_leave(choice->getConditionVariableDeclStmt())) {
      return {};
    }
    // A branch that may not return counts as true, so it need not be followed further.
    const Predicate taken = Predicate::combine(Kind::kAll, of_condition(choice->getCond(), true),
                                               of_statements(choice->getThen()));
    const Predicate skipped = Predicate::combine(Kind::kAll, of_condition(choice->getCond(), false),
                                                 of_statements(rest.drop_front()));
    return Predicate::combine(Kind::kAny, taken, skipped);
  }

 private:
  // What holds if the condition has the value `outcome`.
  Predicate of_condition(const Expr* condition, bool outcome) {
    constexpr int kMostConditions = 1000;  // variables that name each other can double their number
    condition = without_exact_conversions(condition, unit_.ast());
    if (condition == nullptr || !condition->getType()->isBooleanType() ||
        ++conditions_ > kMostConditions) {
      return {};
    }
    if (const auto* literal = dyn_cast<CXXBoolLiteralExpr>(condition)) {
      return Predicate::constant(literal->getValue() == outcome);
    }
    if (const auto* unary = dyn_cast<UnaryOperator>(condition)) {
      return unary->getOpcode() == UO_LNot ? of_condition(unary->getSubExpr(), !outcome)
                                           : Predicate();
    }
    if (const auto* binary = dyn_cast<BinaryOperator>(condition);
        binary != nullptr && binary->isLogicalOp()) {
      const Predicate left = of_condition(binary->getLHS(), outcome);
      return Predicate::combine(
          (binary->getOpcode() == BO_LAnd) == outcome ? Kind::kAll : Kind::kAny, left,
          of_condition(binary->getRHS(), outcome));
    }
    if (const Expr* value = value_of_constant(condition)) return of_condition(value, outcome);
    if (const auto comparison = as_comparison(unit_, condition)) {
      return of_comparison(*comparison, outcome);
    }
    const auto* call = dyn_cast<CXXMemberCallExpr>(condition);
    const auto kind = llvm::StringSwitch<std::optional<Kind>>(text_method_of(call))
                          .Case("starts_with", Kind::kStartsWith)
                          .Case("ends_with", Kind::kEndsWith)
                          .Case("contains", Kind::kContains)
                          .Default(std::nullopt);
    return kind ? test(*kind, !outcome, call->getImplicitObjectArgument(), call->getArg(0))
                : Predicate();
  }

  // The initializer of a const variable of the filter's own, if the condition names one.
  const Expr* value_of_constant(const Expr* condition) const {
    const auto* name = dyn_cast<DeclRefExpr>(condition);
    const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    const bool is_own =
        variable != nullptr && !isa<ParmVarDecl>(variable) && variable->hasLocalStorage() &&
        !variable->isInitCapture() &&
        variable->getDeclContext()->getParent() == filter_.expression->getLambdaClass();
    return is_own && variable->getType().isConstQualified() ? variable->getInit() : nullptr;
  }

  Predicate of_comparison(Comparison comparison, bool outcome) {
    const auto [code, left, right] = comparison;
    const bool is_negated = (code == BO_NE) == outcome;
    const auto* search = dyn_cast<CXXMemberCallExpr>(left->IgnoreParenImpCasts());
    if (Expr::EvalResult end; text_method_of(search) == "find") {
      const bool is_npos =
          right->EvaluateAsInt(end, unit_.ast()) && end.Val.getInt().isAllOnes() &&
          end.Val.getInt().getBitWidth() == unit_.ast().getIntWidth(search->getType());
      if (!is_npos || !BinaryOperator::isEqualityOp(code)) return {};
      return test(Kind::kContains, !is_negated, search->getImplicitObjectArgument(),
                  search->getArg(0));
    }
    const auto kind_of = [](BinaryOperatorKind each) {
      return each == BO_LT   ? Kind::kLess
             : each == BO_LE ? Kind::kAtMost
             : each == BO_GT ? Kind::kGreater
             : each == BO_GE ? Kind::kAtLeast
                             : Kind::kEqual;
    };
    return Predicate::combine(
        Kind::kAll, test(kind_of(code), is_negated, left, right),
        test(kind_of(BinaryOperator::reverseComparisonOp(code)), is_negated, right, left));
  }

  Predicate test(Kind kind, bool is_negated, const Expr* subject, const Expr* operand) {
    subject = without_exact_conversions(subject, unit_.ast());
    operand = without_exact_conversions(operand, unit_.ast());
    if (subject == nullptr || operand == nullptr) return {};
    QualType type = subject->getType();
    if (is_class(type, "std", {"optional"})) {
      type = type_arguments(type->getAsCXXRecordDecl()).front();
      if (is_negated || !tests_value(kind, type, operand->getType())) return {};
    }
    const bool is_comparable = type->isArithmeticType() || type->isEnumeralType() ||
                               is_text(type) ||
                               is_class(type, "hmr", {"Decimal", "Date", "Text"}) ||
                               is_class(type, "std", {"duration", "time_point"});
    const Origins column = is_comparable ? tracer_.evaluate(subject) : Origins();
    if (!has_input(column) || llvm::any_of(column, [&](int each) {
          return each == StageFlow::kComputed || tracer_.is_written(each);
        }))
      return {};
    const std::optional<Range> text = operand_text(unit_, filter_.expression, operand);
    Lambda& lambda = unit_.program().lambdas[filter_.text];
    if (!text || !lambda.whole.contains(*text)) return {};
    add_once(lambda.operands, *text);
    return {{{.kind = kind,
              .is_negated = is_negated,
              .column = column.back(),
              .step = step_,
              .operand = static_cast<unsigned>(text->begin - lambda.whole.begin)}}};
  }

  const Unit& unit_;
  ColumnTracer& tracer_;
  const LiftedLambda& filter_;
  int step_;
  int conditions_ = 0;
};

}  // namespace

Predicate derive_predicate(const Unit& unit, ColumnTracer& tracer, const LiftedLambda& filter,
                           const FunctionDecl* body, int step) {
  return PredicateFinder(unit, tracer, filter, step).of_statements(body->getBody());
}

}  // namespace hmrc::pushdown
