#include "analysis/record_uses.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/library_shapes.hpp"
#include "analysis/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

bool is_dataset_of(QualType type, QualType record) {
  const CXXRecordDecl* dataset = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  return dataset != nullptr && is_one_of(dataset, "hmr", {"Chain", "Dataset"}) &&
         isa<ClassTemplateSpecializationDecl>(dataset) &&
         dataset->getASTContext().hasSameType(type_arguments(dataset).front(), record);
}

}  // namespace

SourceLocation find_record_use(const Unit& unit, QualType record, ArrayRef<StringRef> operators) {
  SourceLocation named;
  SourceLocation other;
  const auto consider = [&](StringRef name, SourceLocation place) {
    SourceLocation& best = llvm::is_contained(operators, name) ? named : other;
    if (best.isInvalid() || unit.sources().isBeforeInTranslationUnit(place, best)) best = place;
  };
  const auto on_statement = [&](const Stmt* statement) {
    if (const auto* call = dyn_cast<CXXMemberCallExpr>(statement)) {
      const CXXMethodDecl* method = call->getMethodDecl();
      if (method == nullptr || method->getIdentifier() == nullptr || !is_within(method, "hmr"))
        return;
      if (is_dataset_of(call->getType(), record) || is_dataset_of(call->getObjectType(), record)) {
        consider(method->getName(), call->getExprLoc());
      }
    } else if (const auto* conversion = dyn_cast<CXXConstructExpr>(statement)) {
      if (conversion->getNumArgs() > 1 && is_dataset_of(conversion->getType(), record)) {
        consider(conversion->getConstructor()->getParent()->getName(), conversion->getExprLoc());
      }
    }
  };
  for (const Decl* decl : unit.ast().getTranslationUnitDecl()->decls()) {
    if (unit.is_users(decl)) walk(decl, {.on_statement = on_statement});
  }
  return named.isValid() ? named : other;
}

}  // namespace hmrc
