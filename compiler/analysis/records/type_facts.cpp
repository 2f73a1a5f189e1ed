#include "analysis/records/type_facts.hpp"

#include <clang/Sema/Sema.h>

#include "analysis/ast/clang_versions.hpp"

namespace hmrc {
namespace {

using namespace clang;

template <class Found>
Found* find_named(ASTContext& ast, const DeclContext* scope, StringRef name) {
  return scope == nullptr ? nullptr : scope->lookup(&ast.Idents.get(name)).find_first<Found>();
}

// hmr::detail::TypeFacts<type>, or null if that does not compile.
const CXXRecordDecl* instantiate_facts(Sema& sema, ClassTemplateDecl* facts, QualType type) {
  const SourceLocation place = facts->getLocation();
  TemplateArgumentListInfo arguments(place, place);
  arguments.addArgument(sema.getTrivialTemplateArgumentLoc(type, QualType(), place));
  const QualType instance = apply_template(sema, facts, arguments);
  if (instance.isNull() || !sema.isCompleteType(place, instance)) return nullptr;
  const CXXRecordDecl* record = instance->getAsCXXRecordDecl();
  return record->isInvalidDecl() ? nullptr : record;
}

}  // namespace

TypeFacts facts_of(const Unit& unit, QualType type) {
  ASTContext& ast = unit.ast();
  const auto* hmr = find_named<NamespaceDecl>(ast, ast.getTranslationUnitDecl(), "hmr");
  const auto* detail = find_named<NamespaceDecl>(ast, hmr, "detail");
  auto* facts = find_named<ClassTemplateDecl>(ast, detail, "TypeFacts");
  Sema& sema = unit.sema();
  type = type.getCanonicalType().getUnqualifiedType();
  if (facts == nullptr || !sema.isCompleteType(facts->getLocation(), type)) return {};
  const CXXRecordDecl* answers = instantiate_facts(sema, facts, type);
  if (answers == nullptr) return {};

  const auto holds = [&](StringRef name) {
    return find_named<EnumConstantDecl>(ast, answers, name)->getInitVal().getBoolValue();
  };
  const auto alias = [&](StringRef name) {
    return find_named<TypedefNameDecl>(ast, answers, name)->getUnderlyingType().getCanonicalType();
  };
  TypeFacts found{
      true, holds("kIsScalar"), holds("kHasDefault"), holds("kHasBlank"), holds("kIsMovable"), {},
      {}};
  if (holds("kHasSerializer")) {
    const CXXRecordDecl* hook = alias("Hook")->getAsCXXRecordDecl();
    const CXXRecordDecl* partial = hook->getTemplateInstantiationPattern();
    found.serializer = (partial != nullptr ? partial : hook)->getLocation();
    if (!alias("Saved")->isVoidType()) found.stand_in = alias("Saved");
  }
  return found;
}

}  // namespace hmrc
