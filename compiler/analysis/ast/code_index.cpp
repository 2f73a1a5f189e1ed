#include "analysis/ast/code_index.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/ExprCXX.h>

#include "analysis/ast/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

bool names_kernel(const CallExpr* call) {
  const FunctionDecl* callee = call->getDirectCallee();
  return plain_name(callee) == "kernel" && callee->getPrimaryTemplate() != nullptr &&
         is_within(callee, "hmr");
}

class Indexer {
 public:
  explicit Indexer(const Unit& unit) : unit_(unit) {}

  // In a library such as Boost, function bodies are read only in the files that have an HMR_FN.
  void namespace_members(const DeclContext* scope) {
    for (const Decl* decl : scope->decls()) {
      const auto place = unit_.expansion(decl->getLocation());
      if (!place) continue;
      const SourceFile& file = unit_.program().files[place->file];
      if (isa<NamespaceDecl, LinkageSpecDecl>(decl)) {
        namespace_members(cast<DeclContext>(decl));
      } else if (file.is_system && !file.has_marks) {
        outline(decl);
      } else {
        walk(decl, {[&](const Stmt* each) { statement(each); },
                    [&](const Decl* each) { declaration(each); }});
      }
    }
  }

  CodeIndex found;

 private:
  void outline(const Decl* decl) {
    if (const auto* buddy = dyn_cast<FriendDecl>(decl)) decl = buddy->getFriendDecl();
    if (const auto* generic = dyn_cast_or_null<TemplateDecl>(decl))
      decl = generic->getTemplatedDecl();
    if (decl == nullptr) return;
    declaration(decl);
    const auto* record = dyn_cast<CXXRecordDecl>(decl);
    if (record == nullptr) return;
    for (const Decl* member : record->decls()) outline(member);
  }

  void declaration(const Decl* decl) {
    if (decl->isImplicit()) return;
    if (const auto* directive = dyn_cast<UsingDirectiveDecl>(decl)) {
      if (decl->getDeclContext()->isFileContext()) found.using_directives.push_back(directive);
    } else if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
      if (function->getOverloadedOperator() == OO_EqualEqual &&
          function->getTemplateInstantiationPattern(false) == nullptr) {
        found.equality_operators.push_back(function);
      }
    }
  }

  void statement(const Stmt* node) {
    if (const auto* call = dyn_cast<CallExpr>(node)) {
      if (names_kernel(call)) found.kernel_calls.push_back(call);
      member_pointers(call);
    } else if (const auto* expression = dyn_cast<LambdaExpr>(node)) {
      lambda(expression);
    } else if (const auto* statements = dyn_cast<CompoundStmt>(node)) {
      block(statements);
    }
  }

  void member_pointers(const CallExpr* call) {
    const FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr || callee->getPrimaryTemplate() == nullptr || !is_within(callee, "hmr"))
      return;
    for (const Expr* argument : call->arguments()) {
      const auto* address = dyn_cast<UnaryOperator>(argument->IgnoreParens());
      if (address != nullptr && address->getType()->isMemberPointerType() &&
          isa<DeclRefExpr>(address->getSubExpr())) {
        found.member_pointers.push_back(address);
      }
    }
  }

  void lambda(const LambdaExpr* expression) {
    const CXXRecordDecl* closure = expression->getLambdaClass();
    CodeIndex::LambdaText& text = found.lambda_texts[closure->getLocation()];
    // Each instantiation of an enclosing template lowers the depth by one.
    if (text.written == nullptr ||
        closure->getTemplateDepth() > text.written->getLambdaClass()->getTemplateDepth()) {
      text.written = expression;
    }
    if (closure->isDependentContext() ||
        !found.lambda_of_closure.emplace(closure, expression).second) {
      return;
    }
    found.lambdas.push_back(expression);
    text.instances.push_back(expression);
  }

  void block(const CompoundStmt* statements) {
    for (const Stmt* each : statements->body()) {
      const auto* declared = dyn_cast<DeclStmt>(each);
      const auto* directive =
          declared == nullptr ? nullptr : dyn_cast<UsingDirectiveDecl>(*declared->decl_begin());
      if (directive == nullptr) continue;
      found.local_directives.emplace(
          directive->getLocation(),
          CodeIndex::LocalDirective{directive, statements->getRBracLoc()});
    }
  }

  const Unit& unit_;
};

}  // namespace

std::vector<const Decl*> CodeIndex::LambdaText::closures() const {
  std::vector<const Decl*> all;
  all.reserve(instances.size());
  for (const LambdaExpr* each : instances) all.push_back(each->getLambdaClass());
  return all;
}

CodeIndex index_code(const Unit& unit) {
  Indexer indexer(unit);
  indexer.namespace_members(unit.ast().getTranslationUnitDecl());
  return std::move(indexer.found);
}

const CXXRecordDecl* as_closure(const Decl* decl) {
  const auto* record = dyn_cast_or_null<CXXRecordDecl>(decl);
  return record != nullptr && record->isLambda() ? record : nullptr;
}

bool is_marked(const CXXRecordDecl* closure) {
  if (closure == nullptr || !closure->isLambda()) return false;
  return llvm::any_of(closure->getLambdaCallOperator()->specific_attrs<AnnotateAttr>(),
                      [](const AnnotateAttr* mark) { return mark->getAnnotation() == "hmr"; });
}

std::vector<const FunctionDecl*> call_operators(const CXXRecordDecl* closure) {
  const FunctionTemplateDecl* generic = closure->getDependentLambdaCallOperator();
  if (generic == nullptr) return {closure->getLambdaCallOperator()};
  return {generic->specializations().begin(), generic->specializations().end()};
}

}  // namespace hmrc
