#include "analysis/ast/walk.hpp"

#include <clang/AST/RecursiveASTVisitor.h>

#include "analysis/ast/clang_versions.hpp"

namespace hmrc {
namespace {

using namespace clang;

// NOLINTBEGIN(readability-identifier-naming): Clang chooses these names.
class Walker : public RecursiveASTVisitor<Walker> {
 public:
  explicit Walker(const WalkCallbacks& callbacks, const Decl* without_members = nullptr)
      : callbacks_(callbacks), without_members_(without_members) {}

  static bool shouldVisitTemplateInstantiations() { return true; }
  static bool shouldVisitImplicitCode() { return true; }

  bool TraverseDecl(Decl* decl) {
    const bool is_left_out =
        decl != nullptr && !decl->isTemplateParameter() && without_members_ != nullptr &&
        dyn_cast_or_null<Decl>(decl->getLexicalDeclContext()) == without_members_;
    return is_left_out || RecursiveASTVisitor::TraverseDecl(decl);
  }
  bool dataTraverseStmtPre(Stmt* statement) const {
    return !callbacks_.skips || !callbacks_.skips(statement);
  }

  bool VisitStmt(Stmt* statement) {
    if (callbacks_.on_statement) callbacks_.on_statement(statement);
    return true;
  }
  bool VisitDecl(Decl* decl) {
    if (callbacks_.on_declaration) callbacks_.on_declaration(decl);
    return true;
  }
  bool VisitTypeLoc(TypeLoc type) {
    if (callbacks_.on_type) callbacks_.on_type(type);
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr* use) {
    return name(use->getFoundDecl()) && name(use->getDecl());
  }
  bool VisitMemberExpr(MemberExpr* use) {
    return name(use->getFoundDecl()) && name(use->getMemberDecl());
  }
  // What a call in a template means shows in the instantiations, but not how it was found.
  bool VisitOverloadExpr(OverloadExpr* use) {
    for (const NamedDecl* candidate : use->decls()) {
      if (isa<UsingShadowDecl, VarTemplateDecl>(candidate) || candidate->isCXXClassMember()) {
        name(candidate);
      }
    }
    return true;
  }
  bool VisitInitListExpr(InitListExpr* list) { return TraverseStmt(list->getArrayFiller()); }
  bool VisitSizeOfPackExpr(SizeOfPackExpr* use) { return name(use->getPack()); }
  bool VisitCXXConstructExpr(CXXConstructExpr* use) { return name(use->getConstructor()); }
  bool VisitConceptReference(ConceptReference* use) {
    return name(use->getFoundDecl()) && name(use->getNamedConcept());
  }
  bool VisitNamespaceAliasDecl(NamespaceAliasDecl* alias) {
    return name(alias->getAliasedNamespace());
  }
  bool VisitUsingEnumDecl(UsingEnumDecl* use) { return name(use->getEnumDecl()); }
  bool TraverseNestedNameSpecifierLoc(NestedNameSpecifierLoc qualifier) {
    if (!qualifier) return true;
    if (callbacks_.on_qualifier) callbacks_.on_qualifier(qualifier);
    const auto [space, type, rest] = last_step(qualifier);
    return name(space) && TraverseNestedNameSpecifierLoc(rest) && TraverseTypeLoc(type);
  }
  bool TraverseTemplateName(TemplateName spelt) {
    return template_name(spelt) && RecursiveASTVisitor::TraverseTemplateName(spelt);
  }

  bool VisitTagTypeLoc(TagTypeLoc type) { return name(type.getDecl()); }
  bool VisitInjectedClassNameTypeLoc(InjectedClassNameTypeLoc type) { return name(type.getDecl()); }
  bool VisitTemplateTypeParmTypeLoc(TemplateTypeParmTypeLoc type) { return name(type.getDecl()); }
  bool VisitTypedefTypeLoc(TypedefTypeLoc type) { return name(type.getTypePtr()->getDecl()); }
  bool VisitUnresolvedUsingTypeLoc(UnresolvedUsingTypeLoc type) { return name(type.getDecl()); }
  bool VisitUsingTypeLoc(UsingTypeLoc type) {
    return name(found_by(type)) && name(found_by(type)->getTargetDecl());
  }
  // From Clang 22, the traversal of these two does not show the `using` that found the template.
  bool VisitDeducedTemplateSpecializationTypeLoc(DeducedTemplateSpecializationTypeLoc type) {
    return name(type.getTypePtr()->getTemplateName().getAsUsingShadowDecl());
  }
  bool VisitTemplateSpecializationTypeLoc(TemplateSpecializationTypeLoc type) {
    name(type.getTypePtr()->getTemplateName().getAsUsingShadowDecl());
    return type.getType()->isDependentType() || name(type.getType()->getAsCXXRecordDecl());
  }

 private:
  bool name(const NamedDecl* decl) const {
    if (decl != nullptr && callbacks_.on_name) callbacks_.on_name(decl);
    return true;
  }
  [[nodiscard]] bool template_name(TemplateName spelt) const {
    return name(spelt.getAsUsingShadowDecl()) && name(spelt.getAsTemplateDecl());
  }

  const WalkCallbacks& callbacks_;
  const Decl* without_members_;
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

  void statement(const Stmt* node) const {
    if (node == nullptr) return;
    visit_(node);
    if (isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, RequiresExpr, ConstantExpr>(node)) return;
    if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
      for (const Decl* each : declarations->decls()) variable(dyn_cast<VarDecl>(each));
      return;
    }
    if (const auto* list = dyn_cast<InitListExpr>(node)) statement(list->getArrayFiller());
    if (const auto* copy = dyn_cast<ArrayInitLoopExpr>(node)) {
      statement(copy->getCommonExpr()->getSourceExpr());
    }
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

 private:
  void variable(const VarDecl* declared) const {
    if (declared == nullptr || declared->isConstexpr()) return;
    statement(declared->getInit());
    const auto* whole = dyn_cast<DecompositionDecl>(declared);
    if (whole == nullptr) return;
    for (const BindingDecl* part : whole->bindings()) variable(part->getHoldingVar());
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
    if (asks_if_constant_evaluated(branch->getCond())) return branch->getThen();
    return discarded_branch(branch, ast_);
  }

  const ASTContext& ast_;
  const std::function<void(const Stmt*)>& visit_;
};

}  // namespace

void walk(const Decl* root, const WalkCallbacks& callbacks) {
  Walker(callbacks).TraverseDecl(const_cast<Decl*>(root));
}

void walk(const Stmt* root, const WalkCallbacks& callbacks) {
  Walker(callbacks).TraverseStmt(const_cast<Stmt*>(root));
}

void walk_text(const Decl* root, const WalkCallbacks& callbacks) {
  const auto* generic = dyn_cast<TemplateDecl>(root);
  if (generic != nullptr && generic->getTemplatedDecl() != nullptr)
    root = generic->getTemplatedDecl();
  Walker walker(callbacks, isa<CXXRecordDecl>(root) ? root : nullptr);
  if (const TemplateParameterList* parameters = root->getDescribedTemplateParams()) {
    for (const NamedDecl* each : *parameters) walker.TraverseDecl(const_cast<NamedDecl*>(each));
    walker.TraverseStmt(const_cast<Expr*>(parameters->getRequiresClause()));
  }
  walker.TraverseDecl(const_cast<Decl*>(root));
}

const Stmt* discarded_branch(const IfStmt* choice, const ASTContext& ast) {
  const auto taken = choice->getNondiscardedCase(ast);
  if (!taken) return nullptr;
  return *taken == choice->getThen() ? choice->getElse() : choice->getThen();
}

void for_each_evaluated(const Stmt* root, const ASTContext& ast,
                        const std::function<void(const Stmt*)>& visit) {
  EvaluatedCode(ast, visit).statement(root);
}

void for_each_evaluated(const FunctionDecl* function,
                        const std::function<void(const Stmt*)>& visit) {
  EvaluatedCode(function->getASTContext(), visit).function(function);
}

}  // namespace hmrc
