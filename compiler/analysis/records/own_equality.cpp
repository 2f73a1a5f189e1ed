#include "analysis/records/own_equality.hpp"

#include <clang/AST/ExprCXX.h>

#include <algorithm>
#include <utility>

#include "analysis/ast/clang_versions.hpp"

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

std::string name_of_base(QualType type) {
  const auto* family = dyn_cast_or_null<NamedDecl>(family_of(type));
  return "class " + (family == nullptr ? "" : family->getQualifiedNameAsString());
}

bool takes_two_of(const FunctionDecl* function, const Decl* family) {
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

// `name` of `object`, if that is one of the two that are compared.
std::optional<FieldOf> field_of(const Expr* object, const std::string& name) {
  if (object == nullptr) return FieldOf{name, nullptr};
  object = object->IgnoreParenImpCasts();
  if (const auto* star = dyn_cast<UnaryOperator>(object);
      star != nullptr && star->getOpcode() == UO_Deref) {
    object = star->getSubExpr()->IgnoreParenImpCasts();
  }
  if (isa<CXXThisExpr>(object)) return FieldOf{name, nullptr};
  const auto* parameter = dyn_cast<DeclRefExpr>(object);
  if (parameter == nullptr || !isa<ParmVarDecl>(parameter->getDecl())) return std::nullopt;
  return FieldOf{name, parameter->getDecl()};
}

std::optional<FieldOf> as_field(const Expr* expression) {
  expression = expression->IgnoreUnlessSpelledInSource();
  if (const auto* to_base = dyn_cast<CXXStaticCastExpr>(expression)) {
    return field_of(to_base->getSubExpr(), name_of_base(to_base->getType()));
  }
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
  return field_of(base, name);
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
  if (const auto* call = dyn_cast<CXXMemberCallExpr>(expression->IgnoreParenImpCasts())) {
    // Base::operator==(other)
    const CXXMethodDecl* method = call->getMethodDecl();
    if (method == nullptr || method->getOverloadedOperator() != OO_EqualEqual) return false;
    const auto a = field_of(call->getImplicitObjectArgument(), "");
    const auto b = field_of(call->getArg(0), "");
    fields.insert(name_of_base(method->getFunctionObjectParameterType()));
    return a && b && a->object != b->object;
  }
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

// The names of the fields that tell two of a struct apart, those of its bases too. False if the
// struct, or a base, has a hand-written ==.
bool add_all_fields(const CodeIndex& code_index, const CXXRecordDecl* record,
                    std::set<std::string>& names) {
  for (const FieldDecl* field : record->fields()) names.insert(field->getNameAsString());
  return !find_own_equality(code_index, record) &&
         llvm::all_of(record->bases(), [&](const auto& base) {
           return add_all_fields(code_index, base.getType()->getAsCXXRecordDecl(), names);
         });
}

// Leaves only the record's own fields and bases in `names`. A base's field cannot be singled out,
// so it is false unless each base is compared whole or not at all.
bool match_parts(const CodeIndex& code_index, const CXXRecordDecl* record,
                 std::set<std::string>& names) {
  std::set<std::string> matched;
  for (const FieldDecl* field : record->fields()) {
    if (names.erase(field->getNameAsString()) != 0) matched.insert(field->getNameAsString());
  }
  std::set<std::string> bases;
  for (const CXXBaseSpecifier& base : record->bases()) {
    const std::string name = name_of_base(base.getType());
    std::set<std::string> inherited;
    const bool by_fields =
        add_all_fields(code_index, base.getType()->getAsCXXRecordDecl(), inherited) &&
        !inherited.empty() && std::ranges::includes(names, inherited);
    if (by_fields) std::erase_if(names, [&](const auto& each) { return inherited.contains(each); });
    if (names.erase(name) != 0 || by_fields) matched.insert(name);
    if (!bases.insert(name).second && matched.contains(name)) return false;  // two of one template
  }
  names.swap(matched);
  return matched.empty();
}

}  // namespace

bool OwnEquality::compares(const FieldDecl* field) const {
  return !fields || fields->contains(field->getNameAsString());
}

bool OwnEquality::compares(const CXXBaseSpecifier& base) const {
  return !fields || fields->contains(name_of_base(base.getType()));
}

std::optional<OwnEquality> find_own_equality(const CodeIndex& code_index,
                                             const CXXRecordDecl* record) {
  const Decl* family = family_of(type_of_tag(record));
  for (const FunctionDecl* function : code_index.equality_operators) {
    if (!takes_two_of(function, family)) continue;
    if (function->getMostRecentDecl()->isDefaulted()) return std::nullopt;
    OwnEquality own{function, compared_fields(function)};
    if (own.fields && !match_parts(code_index, record, *own.fields)) own.fields.reset();
    return own;
  }
  return std::nullopt;
}

}  // namespace hmrc
