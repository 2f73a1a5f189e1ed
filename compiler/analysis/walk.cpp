#include "analysis/walk.hpp"

#include <clang/AST/RecursiveASTVisitor.h>

namespace hmrc {
namespace {

using namespace clang;

// NOLINTBEGIN(readability-identifier-naming): Clang chooses these names.
class Walker : public RecursiveASTVisitor<Walker> {
 public:
  explicit Walker(const Listener& listener) : listener_(listener) {}

  static bool shouldVisitTemplateInstantiations() { return true; }
  static bool shouldVisitImplicitCode() { return true; }

  bool VisitStmt(Stmt* statement) {
    if (listener_.on_statement) listener_.on_statement(statement);
    return true;
  }
  bool VisitDecl(Decl* decl) {
    if (listener_.on_declaration) listener_.on_declaration(decl);
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr* use) {
    return name(use->getFoundDecl(), use->getLocation(), use->hasQualifier()) &&
           name(use->getDecl(), use->getLocation(), use->hasQualifier());
  }
  bool VisitMemberExpr(MemberExpr* use) { return name(use->getMemberDecl(), use->getMemberLoc()); }
  bool VisitCXXConstructExpr(CXXConstructExpr* use) {
    return name(use->getConstructor(), use->getLocation());
  }
  bool VisitConceptReference(ConceptReference* use) {
    return name(use->getNamedConcept(), use->getLocation());
  }
  bool VisitNamespaceAliasDecl(NamespaceAliasDecl* alias) {
    return name(alias->getAliasedNamespace(), alias->getTargetNameLoc());
  }
  bool TraverseNestedNameSpecifierLoc(NestedNameSpecifierLoc qualifier) {
    if (qualifier) name(qualifier.getNestedNameSpecifier()->getAsNamespaceAlias(), {});
    return RecursiveASTVisitor::TraverseNestedNameSpecifierLoc(qualifier);
  }

  bool VisitElaboratedTypeLoc(ElaboratedTypeLoc type) {
    if (type.getQualifierLoc()) qualified_ = type.getNamedTypeLoc().getBeginLoc();
    return true;
  }
  bool VisitTagTypeLoc(TagTypeLoc type) { return type_name(type.getDecl(), type); }
  bool VisitTypedefTypeLoc(TypedefTypeLoc type) {
    return type_name(type.getTypedefNameDecl(), type);
  }
  bool VisitUsingTypeLoc(UsingTypeLoc type) { return type_name(type.getFoundDecl(), type); }
  bool VisitTemplateSpecializationTypeLoc(TemplateSpecializationTypeLoc type) {
    return template_name(type.getTypePtr()->getTemplateName(), type) &&
           name(type.getType()->getAsCXXRecordDecl(), {});
  }
  bool VisitDeducedTemplateSpecializationTypeLoc(DeducedTemplateSpecializationTypeLoc type) {
    return template_name(type.getTypePtr()->getTemplateName(), type);
  }

 private:
  bool name(const NamedDecl* decl, SourceLocation place, bool is_qualified = true) const {
    if (decl != nullptr && listener_.on_name) listener_.on_name(decl, place, is_qualified);
    return true;
  }
  bool type_name(const NamedDecl* decl, TypeLoc type) const {
    return name(decl, type.getBeginLoc(), type.getBeginLoc() == qualified_);
  }
  [[nodiscard]] bool template_name(TemplateName spelt, TypeLoc type) const {
    return type_name(spelt.getAsUsingShadowDecl(), type) &&
           type_name(spelt.getAsTemplateDecl(), type);
  }

  const Listener& listener_;
  SourceLocation qualified_;  // of the type whose qualifier was seen last
};
// NOLINTEND(readability-identifier-naming)

bool asks_if_constant_evaluated(const Expr* condition) {
  const auto* call =
      condition == nullptr ? nullptr : dyn_cast<CallExpr>(condition->IgnoreImplicit());
  const FunctionDecl* callee = call == nullptr ? nullptr : call->getDirectCallee();
  return callee != nullptr && callee->getIdentifier() != nullptr &&
         callee->getName().ends_with("is_constant_evaluated");
}

class EvaluatedCode {
 public:
  EvaluatedCode(const ASTContext& ast, const std::function<void(const Stmt*)>& visit)
      : ast_(ast), visit_(visit) {}

  void function(const FunctionDecl* function) const {
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
      for (const CXXCtorInitializer* each : constructor->inits()) statement(each->getInit());
    }
    statement(function->getBody());
  }

 private:
  void statement(const Stmt* node) const {
    if (node == nullptr ||
        isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, RequiresExpr, ConstantExpr>(node)) {
      return;
    }
    visit_(node);
    if (const auto* argument = dyn_cast<CXXDefaultArgExpr>(node)) {
      return statement(argument->getExpr());
    }
    if (const auto* initializer = dyn_cast<CXXDefaultInitExpr>(node)) {
      return statement(initializer->getExpr());
    }
    if (const auto* closure = dyn_cast<LambdaExpr>(node)) return lambda(closure);
    const Stmt* dead = dead_branch(dyn_cast<IfStmt>(node));
    for (const Stmt* child : node->children()) {
      if (child != dead) statement(child);
    }
  }

  void lambda(const LambdaExpr* closure) const {
    for (const Expr* capture : closure->capture_inits()) statement(capture);
    if (const FunctionTemplateDecl* generic = closure->getDependentCallOperator()) {
      for (const FunctionDecl* each : generic->specializations()) function(each);
    } else {
      function(closure->getCallOperator());
    }
  }

  const Stmt* dead_branch(const IfStmt* branch) const {
    if (branch == nullptr) return nullptr;
    if (const auto live = branch->getNondiscardedCase(ast_)) {
      return *live == branch->getThen() ? branch->getElse() : branch->getThen();
    }
    return asks_if_constant_evaluated(branch->getCond()) ? branch->getThen() : nullptr;
  }

  const ASTContext& ast_;
  const std::function<void(const Stmt*)>& visit_;
};

}  // namespace

void walk(const Decl* root, const Listener& listener) {
  Walker(listener).TraverseDecl(const_cast<Decl*>(root));
}

void for_each_evaluated(const FunctionDecl* function,
                        const std::function<void(const Stmt*)>& visit) {
  EvaluatedCode(function->getASTContext(), visit).function(function);
}

}  // namespace hmrc
