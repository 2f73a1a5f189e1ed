// The parts of Clang's interface that differ between versions 19 and 22. Version 22 moved the
// qualifier of a name into its type, and changed most of what is here.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/Sema.h>

namespace hmrc {

// One step of a qualifier: in `a::b::`, `b` and then `a::`. At most one of `space` and `type` is
// set, and neither for the leading `::`.
struct QualifierStep {
  const clang::NamedDecl* space;  // a namespace, or an alias of one
  clang::TypeLoc type;
  clang::NestedNameSpecifierLoc rest;  // empty if `type` contains it
};

#if CLANG_VERSION_MAJOR >= 22

inline clang::QualType type_of_tag(const clang::TagDecl* tag) {
  return tag->getASTContext().getCanonicalTagType(tag);
}

inline bool is_global(clang::NestedNameSpecifier qualifier) {
  return qualifier.getKind() == clang::NestedNameSpecifier::Kind::Global;
}

inline QualifierStep last_step(clang::NestedNameSpecifierLoc qualifier) {
  const auto [space, rest] = qualifier.getAsNamespaceAndPrefix();
  return {space, qualifier.getAsTypeLoc(), rest};
}

inline const clang::UsingShadowDecl* found_by(clang::UsingTypeLoc type) { return type.getDecl(); }

// Whether the type is named as a member of a dependent type, as `T::Base` is.
inline bool is_dependent_member(clang::QualType type) {
  const auto* instance = llvm::dyn_cast<clang::TemplateSpecializationType>(type);
  return llvm::isa<clang::DependentNameType>(type) ||
         (instance != nullptr && instance->getTemplateName().getAsDependentTemplateName());
}

inline clang::QualType apply_template(clang::Sema& sema, clang::TemplateDecl* generic,
                                      clang::TemplateArgumentListInfo& arguments) {
  return sema.CheckTemplateIdType(clang::ElaboratedTypeKeyword::None, clang::TemplateName(generic),
                                  generic->getLocation(), arguments, nullptr, false);
}

#else

inline clang::QualType type_of_tag(const clang::TagDecl* tag) {
  return tag->getASTContext().getTagDeclType(tag);
}

inline bool is_global(const clang::NestedNameSpecifier* qualifier) {
  return qualifier->getKind() == clang::NestedNameSpecifier::Global;
}

inline QualifierStep last_step(clang::NestedNameSpecifierLoc qualifier) {
  const clang::NestedNameSpecifier* last = qualifier.getNestedNameSpecifier();
  const clang::NamedDecl* alias = last->getAsNamespaceAlias();
  return {alias != nullptr ? alias : last->getAsNamespace(), qualifier.getTypeLoc(),
          qualifier.getPrefix()};
}

inline const clang::UsingShadowDecl* found_by(clang::UsingTypeLoc type) {
  return type.getFoundDecl();
}

inline bool is_dependent_member(clang::QualType type) {
  return llvm::isa<clang::DependentNameType, clang::DependentTemplateSpecializationType>(type);
}

inline clang::QualType apply_template(clang::Sema& sema, clang::TemplateDecl* generic,
                                      clang::TemplateArgumentListInfo& arguments) {
  return sema.CheckTemplateIdType(clang::TemplateName(generic), generic->getLocation(), arguments);
}

#endif

inline void report_to(clang::CompilerInstance& compiler, clang::DiagnosticConsumer& consumer) {
#if CLANG_VERSION_MAJOR == 20 || CLANG_VERSION_MAJOR == 21
  compiler.createDiagnostics(*llvm::vfs::getRealFileSystem(), &consumer, false);
#else
  compiler.createDiagnostics(&consumer, false);
#endif
}

// What a TextDiagnostic is constructed with.
inline decltype(auto) as_argument(clang::DiagnosticOptions& options) {
#if CLANG_VERSION_MAJOR >= 21
  return options;
#else
  return &options;
#endif
}

}  // namespace hmrc
