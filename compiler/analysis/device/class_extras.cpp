#include "analysis/device/class_extras.hpp"

#include <clang/AST/DeclFriend.h>

#include "analysis/device/device_library.hpp"
#include "analysis/records/records.hpp"

namespace hmrc {
namespace {

using namespace clang;

bool has_host_only_argument(const Unit& unit, const TemplateArgumentList& arguments) {
  bool found = false;
  for (const TemplateArgument& each : arguments.asArray()) {
    for_each_tag(
        each, [&](const TagDecl* tag) { found |= !unit.is_users(tag) && !exists_on_device(tag); });
  }
  return found;
}

void add_function(const FunctionDecl* function, const std::set<std::string>& probed,
                  ClassExtras& extras) {
  const OverloadedOperatorKind kind = function->getOverloadedOperator();
  const bool is_operator =
      (kind != OO_None && kind != OO_Equal && kind != OO_New && kind != OO_Delete) ||
      isa<CXXConversionDecl>(function);
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if ((!is_operator && !probed.contains(plain_name(function).str())) ||
      (method != nullptr && method->isVirtual()))
    return;
  if (function->isDefaulted() || function->isDeleted()) {
    extras.whole.push_back(function);
  } else if (function->getDeclaredReturnType()->getContainedAutoType() == nullptr) {
    extras.declared.push_back(function);
  }
}

}  // namespace

ClassExtras class_extras(const Unit& unit, const CXXRecordDecl* record,
                         const std::set<std::string>& probed,
                         const std::set<SourceLocation>& places) {
  ClassExtras extras;
  for (const Decl* member : record->decls()) {
    if (const auto* buddy = dyn_cast<FriendDecl>(member)) member = buddy->getFriendDecl();
    // The call of an operator does not show that `using Base::operator()` has let it be found.
    if (const auto* shadow = dyn_cast_or_null<UsingShadowDecl>(member)) {
      const NamedDecl* target = shadow->getTargetDecl();
      const bool exists = places.contains(target->getLocation()) || !unit.is_users(target) ||
                          as_closure(dyn_cast<Decl>(target->getDeclContext())) != nullptr;
      if (exists && plain_name(target).empty()) extras.whole.push_back(shadow);
    }
    if (member == nullptr || member->isImplicit()) continue;
    if (const auto* alias = dyn_cast<TypedefNameDecl>(member)) {
      if (!is_host_only(unit, alias->getUnderlyingType())) extras.whole.push_back(alias);
    } else if (const auto* variable = dyn_cast<VarDecl>(member)) {
      if (variable->getType().isConstQualified() && variable->getType()->isArithmeticType() &&
          probed.contains(variable->getNameAsString())) {
        extras.whole.push_back(variable);
      }
    } else if (const auto* function = dyn_cast<FunctionDecl>(member)) {
      if (!is_host_only(unit, function->getType())) add_function(function, probed, extras);
    }
  }
  return extras;
}

std::vector<const Decl*> template_extras(const Unit& unit, const TemplateDecl* generic) {
  std::vector<const Decl*> extras;
  if (const auto* variable = dyn_cast<VarTemplateDecl>(generic)) {
    for (const VarTemplateSpecializationDecl* each : variable->specializations()) {
      if (each->getType()->isArithmeticType() &&
          !has_host_only_argument(unit, each->getTemplateArgs())) {
        extras.push_back(each);
      }
    }
  }
  const auto* record = dyn_cast<ClassTemplateDecl>(generic);
  if (record == nullptr) return extras;
  for (const ClassTemplateSpecializationDecl* each : record->specializations()) {
    if (each->hasDefinition() && each->isEmpty() &&
        !has_host_only_argument(unit, each->getTemplateArgs())) {
      extras.push_back(each);
    }
  }
  const DeclarationName guides =
      unit.ast().DeclarationNames.getCXXDeductionGuideName(const_cast<ClassTemplateDecl*>(record));
  for (const NamedDecl* guide : record->getDeclContext()->getRedeclContext()->lookup(guides)) {
    const FunctionDecl* function = guide->getAsFunction();
    if (function != nullptr && !guide->isImplicit()) extras.push_back(function);
  }
  return extras;
}

bool keeps_default(const Unit& unit, const FieldDecl* field) {
  const Expr* initializer = field->getInClassInitializer();
  if (initializer == nullptr) return true;
  if (!field->getType()->isDependentType() && holds_container(unit, field->getType())) return false;
  return initializer->isValueDependent() || !field->getType()->isScalarType() ||
         initializer->isEvaluatable(field->getASTContext());
}

bool is_only_for_its_type(const VarDecl* variable) {
  const CXXRecordDecl* record = variable->getType()->getAsCXXRecordDecl();
  if (!variable->getDeclContext()->getRedeclContext()->isFileContext() || variable->isTemplated() ||
      isa<VarTemplateSpecializationDecl, DecompositionDecl>(variable) ||
      (record != nullptr && record->isEmpty())) {
    return false;
  }
  const ASTContext& ast = variable->getASTContext();
  const VarDecl* initialized = nullptr;
  return !ast.getBaseElementType(variable->getType().getNonReferenceType()).isConstQualified() ||
         variable->getAnyInitializer(initialized) == nullptr ||
         initialized->evaluateValue() == nullptr;
}

}  // namespace hmrc
