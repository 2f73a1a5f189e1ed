#include "analysis/captures/variable_capture.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <fmt/format.h>

#include <algorithm>

#include "analysis/ast/instantiation.hpp"
#include "analysis/ast/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

// A variable that a lambda captures.
struct Captured {
  const ValueDecl* variable;  // as written
  SourceLocation place;
};

// The `table` of `table[i].x[j]`, unless the last index is a constant.
const DeclRefExpr* indexed_at_run_time(const Stmt* statement, const ASTContext& ast) {
  const auto* element = dyn_cast<ArraySubscriptExpr>(statement);
  if (element == nullptr) return nullptr;
  const Expr* index = element->getIdx();
  if (!index->isValueDependent() && index->isEvaluatable(ast)) return nullptr;
  for (const Expr* part = element;;) {
    part = part->IgnoreParenImpCasts();
    if (const auto* outer = dyn_cast<ArraySubscriptExpr>(part)) {
      part = outer->getBase();
    } else if (const auto* member = dyn_cast<MemberExpr>(part)) {
      part = member->getBase();
    } else {
      return dyn_cast<DeclRefExpr>(part);
    }
  }
}

// One text serves all instantiations, and other source files may make other ones. So the captures
// are all that the text names, even in a branch that this file discards.
std::vector<Captured> captured_variables(const Unit& unit, const LambdaExpr* written) {
  std::vector<Captured> all;
  const auto add = [&](const ValueDecl* variable, SourceLocation place) {
    if (std::ranges::count(all, variable, &Captured::variable) == 0)
      all.push_back({variable, place});
  };
  for (const LambdaCapture& capture : written->captures()) {
    if (capture.capturesVariable()) add(capture.getCapturedVar(), capture.getLocation());
  }
  if (written->getCaptureDefault() == LCD_None) return all;
  const auto on_statement = [&](const Stmt* statement) {
    const DeclRefExpr* table = indexed_at_run_time(statement, unit.ast());
    const auto* use = table != nullptr ? table : dyn_cast<DeclRefExpr>(statement);
    if (use == nullptr || use->isNonOdrUse() == NOUR_Unevaluated) return;
    const ValueDecl* named = use->getDecl();
    const auto* variable = dyn_cast<VarDecl>(named);
    const bool is_automatic =
        variable != nullptr
            ? variable->hasLocalStorage()
            : isa<BindingDecl>(named) && named->getDeclContext()->isFunctionOrMethod();
    // g++ captures some constants that Clang does not.
    const bool is_captured = use->isNonOdrUse() == NOUR_None || named->getType()->isScalarType() ||
                             (table != nullptr && !named->getType()->isReferenceType());
    if (is_automatic && is_captured &&
        unit.sources().isBeforeInTranslationUnit(named->getLocation(), written->getBeginLoc()) &&
        llvm::is_contained(enclosing(written->getLambdaClass()),
                           cast<Decl>(named->getDeclContext()))) {
      add(named, use->getLocation());
    }
  };
  walk_text(written->getCallOperator(), {on_statement});
  return all;
}

// Whether the body sees it as const only because this lambda, or one around it, has a copy.
bool is_made_const(const CodeIndex::LambdaText& text, const ValueDecl* variable) {
  bool found = false;
  const auto on_statement = [&](const Stmt* statement) {
    const auto* use = dyn_cast<DeclRefExpr>(statement);
    if (use == nullptr || !is_variable_for(use->getDecl(), variable)) return;
    const ASTContext& ast = variable->getASTContext();
    found |= use->isNonOdrUse() == NOUR_None && use->getType().isConstant(ast) &&
             !use->getDecl()->getType().getNonReferenceType().isConstant(ast);
  };
  for (const LambdaExpr* instance : text.instances) {
    for (const FunctionDecl* body : call_operators(instance->getLambdaClass())) {
      for_each_evaluated(body, on_statement);
    }
  }
  return found;
}

bool mentions(const LambdaExpr* lambda, const NamedDecl* decl) {
  bool found = false;
  walk_text(lambda->getCallOperator(),
            {.on_name = [&](const NamedDecl* named) { found |= named == decl; }});
  return found;
}

// The constant becomes static, which a lambda inside this one cannot list among its captures.
void rename_inner_captures(Unit& unit, const LambdaExpr* written, const ValueDecl* constant,
                           Lambda& lambda) {
  const auto on_statement = [&](const Stmt* statement) {
    const auto* inner = dyn_cast<LambdaExpr>(statement);
    if (inner == nullptr) return;
    for (const LambdaCapture& capture : inner->explicit_captures()) {
      if (!capture.capturesVariable() || capture.getCapturedVar() != constant) continue;
      const std::string name = constant->getNameAsString();
      if (const auto range = unit.editable(capture.getLocation())) {
        add_once(lambda.edits, {*range, fmt::format("hmr_copy_of_{0} = {0}", name)});
      }
    }
  };
  walk_text(written->getCallOperator(), {on_statement});
}

}  // namespace

std::vector<CaptureUse> capture_variables(Unit& unit, const CodeIndex::LambdaText& text,
                                          Lambda& lambda) {
  const std::vector<const Decl*> closures = text.closures();
  std::vector<CaptureUse> captures;
  for (const auto& [variable, place] : captured_variables(unit, text.written)) {
    const StandIn stand_in{variable->getNameAsString(), variable, "", fixed_type(variable)};
    const auto is_scalar = [&](const Decl* closure) {
      return llvm::all_of(stand_in.types_at(closure),
                          [](QualType type) { return type->isScalarType(); });
    };
    if (is_local_constant(variable, closures) && llvm::all_of(closures, is_scalar)) {
      // One that the body does not name is not needed at all.
      if (mentions(text.written, variable)) {
        lambda.captures.push_back({Capture::Kind::kConstant, stand_in.name});
        rename_inner_captures(unit, text.written, variable, lambda);
      }
      continue;
    }
    lambda.captures.push_back({.kind = Capture::Kind::kVariable,
                               .name = stand_in.name,
                               .is_pack = stand_in.is_pack(),
                               .is_const = is_made_const(text, variable),
                               .is_initialized = variable->isInitCapture()});
    captures.push_back({stand_in, place});
  }
  return captures;
}

void keep_declared_types(Unit& unit, const LambdaExpr* written, Lambda& lambda) {
  const auto on_type = [&](const TypeLoc& type) {
    const auto declared = type.getAs<DecltypeTypeLoc>();
    const Expr* operand = declared ? declared.getUnderlyingExpr() : nullptr;
    const auto* variable = dyn_cast_or_null<DeclRefExpr>(operand);
    const auto* member = dyn_cast_or_null<MemberExpr>(operand);
    std::string name;
    if (variable != nullptr &&
        !unit.sources().isBeforeInTranslationUnit(written->getIntroducerRange().getEnd(),
                                                  variable->getDecl()->getLocation())) {
      name = variable->getDecl()->getNameAsString();
    } else if (member != nullptr && isa<CXXThisExpr>(member->getBase()->IgnoreImpCasts())) {
      name = name_in_body({Capture::Kind::kMember, member->getMemberDecl()->getNameAsString()});
    }
    const auto capture = std::ranges::find(lambda.captures, name, name_in_body);
    if (capture == lambda.captures.end() || capture->is_pack || capture->is_lambda) return;
    const auto range = unit.editable(type.getSourceRange());
    if (!range || !lambda.whole.contains(*range)) return;
    capture->type_is_named = true;
    lambda.edits.push_back({*range, type_alias(name)});
  };
  walk_text(written->getCallOperator(), {.on_type = on_type});
}

}  // namespace hmrc
