#include "analysis/pushdown/operands.hpp"

#include <llvm/Support/Regex.h>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/walk.hpp"
#include "analysis/pushdown/record_layouts.hpp"

namespace hmrc::pushdown {
namespace {

using namespace clang;

// The bits of magnitude that an integer type has.
unsigned digits_of(QualType type, const ASTContext& ast) {
  return ast.getIntWidth(type) - (type->isSignedIntegerOrEnumerationType() ? 1 : 0);
}

// Whether a conversion from an integer keeps its value.
bool keeps_integer(const CastExpr* conversion, const ASTContext& ast) {
  const Expr* operand = conversion->getSubExpr();
  const QualType to = conversion->getType();
  const unsigned room = to->isRealFloatingType()
                            ? llvm::APFloat::semanticsPrecision(ast.getFloatTypeSemantics(to))
                            : digits_of(to, ast);
  const bool has_sign = !to->isUnsignedIntegerOrEnumerationType();
  if (Expr::EvalResult constant; operand->EvaluateAsInt(constant, ast)) {
    const llvm::APSInt& value = constant.Val.getInt();
    return value.isNegative() ? has_sign && value.getSignificantBits() <= room
                              : value.getActiveBits() <= room;
  }
  return digits_of(operand->getType(), ast) <= room &&
         (has_sign || operand->getType()->isUnsignedIntegerOrEnumerationType());
}

bool keeps_value(const CastExpr* conversion, const ASTContext& ast) {
  switch (conversion->getCastKind()) {
    case CK_NoOp:
    case CK_LValueToRValue:
    case CK_ArrayToPointerDecay:
    case CK_ConstructorConversion:
    case CK_UserDefinedConversion: return true;
    case CK_IntegralCast:
    case CK_IntegralToFloating: return keeps_integer(conversion, ast);
    case CK_FloatingCast:
      return ast.getFloatingTypeOrder(conversion->getType(), conversion->getSubExpr()->getType()) >=
             0;
    default: return false;
  }
}

bool is_text_or_literal(QualType type) {
  return is_text(type) || is_class(type, "hmr", {"Text"}) ||
         (type->isPointerType() && type->getPointeeType()->isCharType());
}

// Whether a constructor's only argument is the same number, date or text as its result.
bool keeps_value(const CXXConstructExpr* construction) {
  if (construction->getNumArgs() != 1) return false;
  const QualType from = construction->getArg(0)->getType();
  const QualType to = construction->getType();
  if (is_text(to)) return is_text_or_literal(from);
  if (is_class(to, "hmr", {"Decimal"})) {
    return from->isIntegerType() || is_class(from, "hmr", {"Decimal"});
  }
  return construction->getConstructor()->isCopyOrMoveConstructor() &&
         (is_class(to, "hmr", {"Date"}) || is_class(to, "std", {"duration", "time_point"}));
}

// The functions that an operand may call. They may throw, but cannot trap.
bool is_harmless(const FunctionDecl* callee) {
  if (callee == nullptr) return false;
  const OverloadedOperatorKind symbol = callee->getOverloadedOperator();
  const bool divides = symbol == OO_Slash || symbol == OO_Percent;
  const auto* scope = dyn_cast<NamespaceDecl>(callee->getEnclosingNamespaceContext());
  if (is_within(callee, "std") && scope->getName().starts_with("chrono")) {
    return !divides || is_class(callee->getReturnType(), "std", {"year_month", "year_month_day"});
  }
  const auto* owner = dyn_cast<CXXRecordDecl>(callee->getLexicalDeclContext());
  if (owner == nullptr) return false;
  const QualType type = type_of_tag(owner);
  return is_class(type, "hmr", {"Date", "Decimal"}) ||
         (is_text(type) && isa<CXXConstructorDecl, CXXConversionDecl>(callee));
}

// `body` is the lambda's text after its captures.
bool is_invariant(const Stmt* node, SourceRange body, const SourceManager& sources) {
  if (const auto* name = dyn_cast<DeclRefExpr>(node)) {
    const SourceLocation declared = sources.getExpansionLoc(name->getDecl()->getLocation());
    return !sources.isPointWithin(declared, body.getBegin(), body.getEnd());
  }
  bool is_allowed =
      isa<IntegerLiteral, FloatingLiteral, CharacterLiteral, StringLiteral, CXXBoolLiteralExpr,
          ParenExpr, CastExpr, FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr,
          CXXThisExpr, InitListExpr, SubstNonTypeTemplateParmExpr>(node);
  if (const auto* access = dyn_cast<MemberExpr>(node)) {
    is_allowed = !access->isArrow() || isa<CXXThisExpr>(access->getBase()->IgnoreImpCasts());
  } else if (const auto* unary = dyn_cast<UnaryOperator>(node)) {
    is_allowed = unary->getOpcode() == UO_Minus || unary->getOpcode() == UO_Plus;
  } else if (const auto* binary = dyn_cast<BinaryOperator>(node)) {
    is_allowed = binary->isAdditiveOp() || binary->getOpcode() == BO_Mul;
  } else if (const auto* construction = dyn_cast<CXXConstructExpr>(node)) {
    is_allowed = is_harmless(construction->getConstructor());
  } else if (const auto* call = dyn_cast<CallExpr>(node)) {
    is_allowed = is_harmless(call->getDirectCallee());
  }
  return is_allowed && llvm::all_of(node->children(), [&](const Stmt* child) {
           return is_invariant(child, body, sources);
         });
}

// Whether the text uses a name that the lambda declares, such as that of a type.
bool uses_local_name(const std::string& text, const LambdaExpr* lambda, SourceRange body,
                     const SourceManager& sources) {
  bool found = false;
  const auto on_declaration = [&](const Decl* decl) {
    const auto* named = dyn_cast<NamedDecl>(decl);
    const SourceLocation declared = sources.getExpansionLoc(decl->getLocation());
    if (named == nullptr || declared.isInvalid() || decl->isImplicit() ||
        !sources.isPointWithin(declared, body.getBegin(), body.getEnd())) {
      return;
    }
    const std::string name = llvm::Regex::escape(plain_name(named));
    found |= isa<UsingDirectiveDecl, UsingEnumDecl>(decl) ||
             (!name.empty() &&
              llvm::Regex("(^|[^[:alnum:]_.\"])" + name + "($|[^[:alnum:]_])").match(text));
  };
  walk(lambda, {.on_declaration = on_declaration});
  return found;
}

}  // namespace

const Expr* without_exact_conversions(const Expr* expression, const ASTContext& ast) {
  while (true) {
    const auto* conversion = dyn_cast<CastExpr>(expression);
    const auto* construction = dyn_cast<CXXConstructExpr>(expression);
    const auto* call = dyn_cast<CXXMemberCallExpr>(expression);
    if (isa<ParenExpr, FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr>(expression) ||
        (conversion != nullptr && keeps_value(conversion, ast)) ||
        (construction != nullptr && keeps_value(construction))) {
      expression = cast<Expr>(*expression->child_begin());
    } else if (call != nullptr && isa_and_nonnull<CXXConversionDecl>(call->getDirectCallee())) {
      expression = call->getImplicitObjectArgument();
      if (!is_text(call->getType()) || !is_text_or_literal(expression->getType())) return nullptr;
    } else {
      // The text of a node that is not written is that of its operand.
      const bool is_implicit =
          isa<ImplicitCastExpr>(expression) ||
          (construction != nullptr && !isa<CXXTemporaryObjectExpr>(construction));
      return is_implicit ? nullptr : expression;
    }
  }
}

std::optional<Range> operand_text(const Unit& unit, const LambdaExpr* lambda,
                                  const Expr* expression) {
  const SourceManager& sources = unit.sources();
  const SourceRange body(lambda->getIntroducerRange().getEnd(), lambda->getEndLoc());
  const std::optional<Range> text = unit.expansion(expression->getSourceRange());
  if (!text || body.getBegin().isMacroID() || body.getEnd().isMacroID() ||
      text != unit.spelling(expression->getSourceRange()) ||
      !is_invariant(expression, body, sources)) {
    return std::nullopt;
  }
  // The second lambda must keep to one line.
  const std::string written = unit.text(*text);
  if (written.find('\n') != std::string::npos) return std::nullopt;
  return uses_local_name(written, lambda, body, sources) ? std::nullopt : text;
}

}  // namespace hmrc::pushdown
