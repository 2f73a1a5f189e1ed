#include "analysis/records/record_uses.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/ast/library_shapes.hpp"
#include "analysis/ast/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

bool carries(QualType type, QualType record) {
  const CXXRecordDecl* carrier = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  return carrier != nullptr &&
         is_one_of(carrier, "hmr",
                   {"Chain", "Dataset", "KeyedOperators", "SequenceOperators", "Summaries",
                    "Writers", "Mailbox", "VertexReplica"}) &&
         isa<ClassTemplateSpecializationDecl>(carrier) &&
         carrier->getASTContext().hasSameType(type_arguments(carrier).front(), record);
}

// As the collectives do.
bool takes_first(const CXXMethodDecl* method, QualType record) {
  return method->getNumParams() > 0 &&
         method->getASTContext().hasSameUnqualifiedType(
             method->getParamDecl(0)->getType().getNonReferenceType(), record);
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
      if (method == nullptr || method->getIdentifier() == nullptr || !is_within(method, "hmr")) {
        return;
      }
      if (carries(call->getType(), record) || carries(call->getObjectType(), record) ||
          takes_first(method, record)) {
        consider(method->getName(), call->getExprLoc());
      }
    } else if (const auto* conversion = dyn_cast<CXXConstructExpr>(statement)) {
      if (conversion->getNumArgs() > 1 && carries(conversion->getType(), record)) {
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
