#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/simd/translator.hpp"

namespace hmrc::lanes {
namespace {

using namespace clang;

// A constant of a namespace, by a name that means it anywhere after its declaration.
std::optional<std::string> global_name(const VarDecl* variable) {
  if (isa<VarTemplateSpecializationDecl>(variable)) return std::nullopt;
  std::string name = variable->getNameAsString();
  for (const DeclContext* scope = variable->getDeclContext(); !scope->isTranslationUnit();
       scope = scope->getParent()) {
    const auto* space = dyn_cast<NamespaceDecl>(scope);
    if (space == nullptr) return std::nullopt;
    if (!space->isAnonymousNamespace()) {
      name.insert(0, space->getNameAsString() + "::");
    } else if (!scope->getParent()->lookup(variable->getDeclName()).empty()) {
      return std::nullopt;
    }
  }
  return "::" + name;
}

// What only wraps another expression.
const Expr* inner_of(const Expr* expression) {
  if (const auto* each = dyn_cast<ParenExpr>(expression)) return each->getSubExpr();
  if (const auto* each = dyn_cast<FullExpr>(expression)) return each->getSubExpr();
  if (const auto* each = dyn_cast<CXXDefaultArgExpr>(expression)) return each->getExpr();
  if (const auto* each = dyn_cast<CXXDefaultInitExpr>(expression)) return each->getExpr();
  if (const auto* each = dyn_cast<SubstNonTypeTemplateParmExpr>(expression)) {
    return each->getReplacement();
  }
  if (const auto* each = dyn_cast<CXXRewrittenBinaryOperator>(expression)) {
    return each->getSemanticForm();
  }
  const auto* braces = dyn_cast<InitListExpr>(expression);
  return braces != nullptr && braces->isSemanticForm() && braces->isTransparent()
             ? braces->getInit(0)
             : nullptr;
}

}  // namespace

Value Translator::evaluate(const Expr* expression) {
  const QualType type = expression->getType();
  if (Expr::EvalResult known; expression->isPRValue() && is_number(type) &&
                              expression->EvaluateAsRValue(known, unit_.ast()) &&
                              !known.HasSideEffects && (known.Val.isInt() || known.Val.isFloat())) {
    return Number{build_.constant(build_.type_of(type), known.Val)};
  }
  const Mark start = mark();
  Value value = evaluate_kind(expression);
  if (is_outermost() && open_loops_ > start.open_loops) shorten(expression, value, start);
  return value;
}

Id Translator::number(const Expr* expression) {
  return build_.number(evaluate(expression), expression->getType());
}

// A struct that an expression makes is already one of its own.
Value Translator::initial(const Expr* initializer, QualType type) {
  Value value = evaluate(initializer);
  const bool is_own =
      type->isReferenceType() || (!is_number(type) && value.as<Pointer>() == nullptr);
  return is_own ? value : build_.copy(value, type);
}

Value Translator::evaluate_kind(const Expr* expression) {
  if (const Expr* inner = inner_of(expression)) return evaluate(inner);
  if (const auto* each = dyn_cast<DeclRefExpr>(expression)) return named(each->getDecl());
  if (const auto* each = dyn_cast<CastExpr>(expression)) return cast(each);
  if (const auto* each = dyn_cast<UnaryOperator>(expression)) return unary(each);
  if (const auto* each = dyn_cast<CompoundAssignOperator>(expression)) return compound(each);
  if (const auto* each = dyn_cast<BinaryOperator>(expression)) return binary(each);
  if (const auto* each = dyn_cast<ConditionalOperator>(expression)) return conditional(each);
  if (const auto* each = dyn_cast<CallExpr>(expression)) return call(each);
  if (const auto* each = dyn_cast<CXXConstructExpr>(expression)) return construct(each);
  if (const auto* each = dyn_cast<LambdaExpr>(expression)) return closure(each);
  if (const auto* each = dyn_cast<InitListExpr>(expression)) return list(each, each->inits());
  if (const auto* each = dyn_cast<CXXParenListInitExpr>(expression)) {
    return list(each, each->getInitExprs());
  }
  if (const auto* each = dyn_cast<MaterializeTemporaryExpr>(expression)) {
    return initial(each->getSubExpr(), each->getType());
  }
  if (const auto* each = dyn_cast<ArraySubscriptExpr>(expression)) {
    const Value base = evaluate(each->getBase());
    return Builder::follow(
        build_.pointer(on_pointers(BO_Add, base, Number{number(each->getIdx())})));
  }
  if (const auto* each = dyn_cast<MemberExpr>(expression)) {
    const auto* field = dyn_cast<FieldDecl>(each->getMemberDecl());
    if (field == nullptr) return named(each->getMemberDecl());
    if (field->isBitField() || field->getParent()->isUnion())
      refuse("it has a bit-field or a union");
    const Value base = evaluate(each->getBase());
    return build_.member(each->isArrow() ? Builder::follow(build_.pointer(base)) : base, field);
  }
  if (isa<CXXThisExpr>(expression)) return pointer_to(frames_.back().self);
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(expression)) {
    return build_.blank(expression->getType());
  }
  if (isa<StringLiteral, PredefinedExpr, CXXNullPtrLiteralExpr>(expression)) return Nothing();
  refuse(isa<CXXBindTemporaryExpr>(expression) ? "it makes an object that has a destructor"
                                               : "it has an expression that hmrc cannot follow");
}

Value Translator::named(const ValueDecl* decl) {
  const Frame& frame = frames_.back();
  if (const auto own = frame.variables.find(decl); own != frame.variables.end()) return own->second;
  const auto* variable = dyn_cast<VarDecl>(decl);
  const QualType type = decl->getType();
  if (variable != nullptr && is_number(type) && type.isConstQualified() && variable->hasInit() &&
      !isa<ParmVarDecl>(variable) && !variable->getInit()->isValueDependent()) {
    const APValue* known = variable->evaluateValue();
    if (known != nullptr && (known->isInt() || known->isFloat())) {
      return build_.declare(build_.constant(build_.type_of(type), *known));
    }
  }
  if (variable == nullptr || variable->hasLocalStorage()) {
    const auto captured =
        frame.captures ? find_capture(*frame.captures, Capture::Kind::kVariable, plain_name(decl))
                       : std::nullopt;
    if (captured && isa<VarDecl, BindingDecl>(decl)) return *captured;
  } else if (const auto name = global_name(variable);
             name && unit_.sources().isBeforeInTranslationUnit(variable->getLocation(),
                                                               unit_.place_of(text_))) {
    return Place{*name};
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record != nullptr && record->isEmpty()) return Object();
  refuse("it uses '" + decl->getNameAsString() + "', which the lambda cannot name");
}

Value Translator::cast(const CastExpr* conversion) {
  const Expr* operand = conversion->getSubExpr();
  const QualType type = conversion->getType();
  switch (conversion->getCastKind()) {
    case CK_LValueToRValue: {
      const Value place = evaluate(operand);
      if (is_number(type)) return Number{build_.number(place, type)};
      if (type->isPointerType()) return build_.pointer(place);
      return build_.copy(place, type);
    }
    case CK_NoOp:
    case CK_ToVoid:
    case CK_ConstructorConversion:
    case CK_UserDefinedConversion: return evaluate(operand);
    case CK_IntegralCast:
    case CK_IntegralToFloating:
    case CK_FloatingToIntegral:
    case CK_FloatingCast: return Number{build_.convert(number(operand), build_.type_of(type))};
    case CK_IntegralToBoolean:
    case CK_FloatingToBoolean:
      return Number{build_.operate(Operation::Kind::kPlain, kInt, "$0 != 0", {number(operand)})};
    case CK_LValueToRValueBitCast: {
      const Type from = build_.type_of(operand->getType());
      const Type to = build_.type_of(type);
      if (type->isBooleanType() || from.bits != to.bits) break;
      const std::string pattern = fmt::format("__builtin_bit_cast({}, $0)", spell(to));
      return Number{build_.operate(Operation::Kind::kPlain, to, pattern, {number(operand)})};
    }
    case CK_ArrayToPointerDecay: return pointer_to(evaluate(operand), build_.constant(kLong, 0));
    case CK_NullToPointer: return Nothing();
    default: break;
  }
  refuse("it converts a '" + unit_.name_of(operand->getType()) + "' to a '" + unit_.name_of(type) +
         "'");
}

Value Translator::step(const Value& place, QualType type, bool up, bool is_prefix) {
  const BinaryOperatorKind operation = up ? BO_Add : BO_Sub;
  if (place.as<Pointer>() != nullptr) {
    const Value before = build_.pointer(place);
    build_.assign(place, on_pointers(operation, before, Number{build_.constant(kLong, 1)}), type);
    return is_prefix ? place : before;
  }
  const Type own = build_.type_of(type);
  const Type wide = own.bits < 32 ? kInt : own;
  const Id before = build_.number(place, type);
  const Id after =
      arithmetic(operation, wide, build_.convert(before, wide), build_.constant(wide, 1));
  build_.assign(place, Number{build_.convert(after, own)}, type);
  return is_prefix ? place : Number{before};
}

Value Translator::unary(const UnaryOperator* operation) {
  const Expr* operand = operation->getSubExpr();
  const auto apply = [&](Operation::Kind kind, const char* pattern) {
    return Number{
        build_.operate(kind, build_.type_of(operation->getType()), pattern, {number(operand)})};
  };
  switch (operation->getOpcode()) {
    case UO_Minus: return apply(Operation::Kind::kArithmetic, "-$0");
    case UO_Not: return apply(Operation::Kind::kPlain, "~$0");
    case UO_LNot: return apply(Operation::Kind::kPlain, "$0 ^ 1");
    case UO_Deref: return Builder::follow(build_.pointer(evaluate(operand)));
    case UO_AddrOf: return Builder::address_of(evaluate(operand));
    case UO_Plus:
    case UO_Extension: return evaluate(operand);
    default:
      if (!operation->isIncrementDecrementOp())
        refuse("it has an operator that hmrc cannot follow");
      return step(evaluate(operand), operand->getType(), operation->isIncrementOp(),
                  operation->isPrefix());
  }
}

Id Translator::arithmetic(BinaryOperatorKind operation, Type type, Id left, Id right) {
  using Kind = Operation::Kind;
  if (operation == BO_Cmp) refuse("it uses <=>");
  const bool shifts = BinaryOperator::isShiftOp(operation);
  const bool divides =
      (operation == BO_Div || operation == BO_Rem) && type.kind != Type::Kind::kReal;
  const bool may_overflow =
      operation == BO_Mul || operation == BO_Shl || BinaryOperator::isAdditiveOp(operation);
  // A lane that waits may hold any count.
  const std::string pattern = fmt::format("$0 {} {}", BinaryOperator::getOpcodeStr(operation).str(),
                                          shifts ? fmt::format("($1 & {})", type.bits - 1) : "$1");
  const Kind kind = may_overflow ? Kind::kArithmetic : Kind::kPlain;
  return build_.operate(divides ? Kind::kDivision : kind, type, pattern, {left, right});
}

Value Translator::on_pointers(BinaryOperatorKind operation, const Value& left, const Value& right) {
  if (left.as<Number>() != nullptr && right.as<Pointer>() != nullptr) {
    return on_pointers(operation, right, left);
  }
  const Pointer first = build_.pointer(left);
  if (!first.offset) refuse("it counts from a pointer to a single object");
  if (const auto* count = right.as<Number>()) {
    return Pointer{first.target,
                   arithmetic(operation, kLong, *first.offset, build_.convert(count->id, kLong))};
  }
  const Pointer second = build_.pointer(right);
  if (!second.offset || !(*first.target == *second.target)) {
    refuse("it compares pointers that hmrc cannot trace to one array");
  }
  return Number{
      arithmetic(operation, operation == BO_Sub ? kLong : kInt, *first.offset, *second.offset)};
}

Value Translator::binary(const BinaryOperator* operation) {
  const Expr* left = operation->getLHS();
  const Expr* right = operation->getRHS();
  const BinaryOperatorKind code = operation->getOpcode();
  if (code == BO_Assign) {
    const Value value = evaluate(right);
    Value place = evaluate(left);
    build_.assign(place, value, left->getType());
    return place;
  }
  if (operation->isLogicalOp()) {
    const Id first = number(left);
    const Variable result = build_.declare(first);
    const Id goes_on =
        code == BO_LAnd ? first : build_.operate(Operation::Kind::kPlain, kInt, "$0 ^ 1", {first});
    build_.branch(goes_on, [&] { build_.set(result, number(right)); }, [] {});
    return Number{build_.number(result, operation->getType())};
  }
  const Value first = evaluate(left);
  Value second = evaluate(right);
  if (code == BO_Comma) return second;
  if (!is_number(left->getType()) || !is_number(right->getType()))
    return on_pointers(code, first, second);
  return Number{arithmetic(code, build_.type_of(operation->getType()),
                           build_.number(first, left->getType()),
                           build_.number(second, right->getType()))};
}

Value Translator::compound(const CompoundAssignOperator* operation) {
  const BinaryOperatorKind code =
      BinaryOperator::getOpForCompoundAssignment(operation->getOpcode());
  const QualType type = operation->getLHS()->getType();
  const Id right = number(operation->getRHS());
  Value place = evaluate(operation->getLHS());
  if (type->isPointerType()) {
    build_.assign(place, on_pointers(code, place, Number{right}), type);
    return place;
  }
  const Type wide = build_.type_of(operation->getComputationResultType());
  const Id result = arithmetic(code, wide, build_.convert(build_.number(place, type), wide), right);
  const Id narrowed = type->isBooleanType()
                          ? build_.operate(Operation::Kind::kPlain, kInt, "$0 != 0", {result})
                          : build_.convert(result, build_.type_of(type));
  build_.assign(place, Number{narrowed}, type);
  return place;
}

// Of two lvalues it gives a copy, which is no Variable and so cannot be assigned to.
Value Translator::conditional(const ConditionalOperator* choice) {
  const QualType type = choice->getType();
  if (choice->isGLValue() && !is_number(type)) refuse("it chooses between two objects with ?:");
  const Id condition = number(choice->getCond());
  Value result = build_.blank(type);
  const auto arm = [&](const Expr* expression) {
    const Value value = evaluate(expression);
    if (!type->isVoidType()) build_.assign(result, value, type);
  };
  build_.branch(
      condition, [&] { arm(choice->getTrueExpr()); }, [&] { arm(choice->getFalseExpr()); });
  return is_number(type) ? Number{build_.number(result, type)} : result;
}

Value Translator::list(const Expr* whole, ArrayRef<Expr*> elements) {
  const QualType type = whole->getType();
  if (is_number(type)) {
    return Number{elements.empty() ? build_.constant(build_.type_of(type), 0)
                                   : number(elements[0])};
  }
  if (as_sequence(type, unit_.ast())) {
    if (!type->isArrayType() && !elements.empty()) return evaluate(elements[0]);  // std::array
    Value array = build_.blank(type);
    for (const auto& [index, each] : llvm::enumerate(elements)) {
      const Id position = build_.constant(kLong, static_cast<std::int64_t>(index));
      build_.assign(Builder::element(array, position), evaluate(each), each->getType());
    }
    return array;
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || record->getNumBases() != 0 || record->isUnion()) {
    refuse("it makes a '" + unit_.name_of(type) + "'");
  }
  Object object;
  for (const auto& [field, each] : llvm::zip(record->fields(), elements)) {
    if (field->isBitField()) refuse("it has a bit-field or a union");
    Value& self = frames_.back().self;
    const llvm::SaveAndRestore within(self, isa<CXXDefaultInitExpr>(each) ? Value(object) : self);
    object.values.push_back(initial(each, field->getType()));
    object.keys.push_back(field);
  }
  return object;
}

Value Translator::closure(const LambdaExpr* lambda) {
  if (lambda->isMutable()) refuse("it has a mutable lambda");
  Object object;
  for (const auto& [capture, value] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
    if (capture.capturesVLAType() || capture.getCaptureKind() == LCK_StarThis) {
      refuse("it has a lambda that copies *this or a variable-length array");
    }
    const bool copies = capture.getCaptureKind() == LCK_ByCopy;
    object.keys.push_back(capture.capturesThis() ? nullptr : capture.getCapturedVar());
    object.values.push_back(capture.capturesThis() ? frames_.back().self
                            : copies               ? initial(value, value->getType())
                                                   : evaluate(value));
  }
  return object;
}

}  // namespace hmrc::lanes
