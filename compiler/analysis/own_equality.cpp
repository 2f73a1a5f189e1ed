#include "analysis/own_equality.hpp"

#include <clang/AST/ExprCXX.h>

#include <utility>

// The operator is read as it is written, since that of a template may never be instantiated.

namespace hmrc {
namespace {

using namespace clang;

// One declaration for a class, or for a template and all of its instantiations.
const Decl* family_of(QualType type) {
  type = type.getNonReferenceType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(record)) {
    record = instance->getSpecializedTemplate()->getTemplatedDecl();
  } else if (const auto* spelt = type->getAs<TemplateSpecializationType>();
             record == nullptr && spelt != nullptr) {
    const TemplateDecl* primary = spelt->getTemplateName().getAsTemplateDecl();
    record =
        primary == nullptr ? nullptr : dyn_cast_or_null<CXXRecordDecl>(primary->getTemplatedDecl());
  }
  if (record == nullptr) return nullptr;
  const CXXRecordDecl* pattern = record->getTemplateInstantiationPattern();
  return (pattern != nullptr ? pattern : record)->getCanonicalDecl();
}

bool compares(const FunctionDecl* function, const Decl* family) {
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if (method != nullptr && family_of(method->getFunctionObjectParameterType()) != family)
    return false;
  return llvm::all_of(function->parameters(), [&](const ParmVarDecl* each) {
    return family_of(each->getType()) == family;
  });
}

struct FieldOf {
  std::string name;
  const Decl* object;  // a parameter, or null for `this`
};

std::optional<FieldOf> as_field(const Expr* expression) {
  expression = expression->IgnoreUnlessSpelledInSource();
  const Expr* base = nullptr;
  std::string name;
  if (const auto* member = dyn_cast<MemberExpr>(expression)) {
    base = member->getBase();
    name = member->getMemberNameInfo().getAsString();
  } else if (const auto* dependent = dyn_cast<CXXDependentScopeMemberExpr>(expression)) {
    base = dependent->isImplicitAccess() ? nullptr : dependent->getBase();
    name = dependent->getMember().getAsString();
  } else {
    return std::nullopt;
  }
  if (base == nullptr || isa<CXXThisExpr>(base->IgnoreParenImpCasts()))
    return FieldOf{name, nullptr};
  const auto* object = dyn_cast<DeclRefExpr>(base->IgnoreParenImpCasts());
  if (object == nullptr || !isa<ParmVarDecl>(object->getDecl())) return std::nullopt;
  return FieldOf{name, object->getDecl()};
}

// The arguments of std::tie, or else the expression itself.
std::vector<const Expr*> tied(const Expr* expression) {
  const auto* call = dyn_cast<CallExpr>(expression->IgnoreUnlessSpelledInSource());
  const Expr* callee = call == nullptr ? nullptr : call->getCallee()->IgnoreImplicit();
  std::string name;
  if (const auto* known = dyn_cast_or_null<DeclRefExpr>(callee))
    name = known->getNameInfo().getAsString();
  if (const auto* open = dyn_cast_or_null<OverloadExpr>(callee))
    name = open->getName().getAsString();
  if (name != "tie") return {expression};
  return {call->arg_begin(), call->arg_end()};
}

struct Operation {
  OverloadedOperatorKind kind = OO_None;
  const Expr* left = nullptr;
  const Expr* right = nullptr;
};

Operation as_operation(const Expr* expression) {
  expression = expression->IgnoreImplicit()->IgnoreParens()->IgnoreImplicit();
  if (const auto* builtin = dyn_cast<BinaryOperator>(expression)) {
    return {BinaryOperator::getOverloadedOperator(builtin->getOpcode()), builtin->getLHS(),
            builtin->getRHS()};
  }
  const auto* call = dyn_cast<CXXOperatorCallExpr>(expression);
  if (call == nullptr || call->getNumArgs() != 2) return {};
  return {call->getOperator(), call->getArg(0), call->getArg(1)};
}

// True if `expression` is `a.x == b.x && a.y == b.y ...`
bool collect_compared(const Expr* expression, std::set<std::string>& fields) {
  const auto [kind, left, right] = as_operation(expression);
  if (kind == OO_AmpAmp) return collect_compared(left, fields) && collect_compared(right, fields);
  if (kind != OO_EqualEqual) return false;
  const auto lefts = tied(left);
  const auto rights = tied(right);
  for (std::size_t i = 0; i < lefts.size() && lefts.size() == rights.size(); ++i) {
    const auto a = as_field(lefts[i]);
    const auto b = as_field(rights[i]);
    if (!a || !b || a->name != b->name || a->object == b->object) return false;
    fields.insert(a->name);
  }
  return lefts.size() == rights.size();
}

std::optional<std::set<std::string>> compared_fields(const FunctionDecl* function) {
  const auto* body = dyn_cast_or_null<CompoundStmt>(function->getBody());
  if (body == nullptr || body->size() != 1) return std::nullopt;
  const auto* result = dyn_cast<ReturnStmt>(body->body_front());
  std::set<std::string> fields;
  if (result == nullptr || !collect_compared(result->getRetValue(), fields)) return std::nullopt;
  return fields;
}

}  // namespace

std::optional<OwnEquality> find_own_equality(const Survey& survey, const CXXRecordDecl* record) {
  const Decl* family = family_of(QualType(record->getTypeForDecl(), 0));
  for (const FunctionDecl* function : survey.equality_operators) {
    if (!compares(function, family)) continue;
    if (function->getMostRecentDecl()->isDefaulted()) return std::nullopt;
    OwnEquality own{function, compared_fields(function)};
    // A base's field cannot be singled out.
    const auto is_own_field = [&](const std::string& name) {
      return llvm::any_of(record->fields(),
                          [&](const FieldDecl* f) { return f->getName() == name; });
    };
    if (own.fields && !llvm::all_of(*own.fields, is_own_field)) own.fields.reset();
    return own;
  }
  return std::nullopt;
}

}  // namespace hmrc
