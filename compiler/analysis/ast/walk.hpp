// The two ways to walk the AST. A RecursiveASTVisitor is slow to compile, so all steps share this
// one.
#pragma once

#include <functional>

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
class IfStmt;
class NamedDecl;
class NestedNameSpecifierLoc;
class SourceLocation;
class Stmt;
class TypeLoc;
}  // namespace clang

namespace hmrc {

// Any of the callbacks may be empty.
struct WalkCallbacks {
  std::function<void(const clang::Stmt*)> on_statement{};
  std::function<void(const clang::Decl*)> on_declaration{};
  std::function<void(const clang::NamedDecl*)> on_name{};
  std::function<void(const clang::TypeLoc&)> on_type{};
  std::function<void(const clang::NestedNameSpecifierLoc&)> on_qualifier{};
  std::function<bool(const clang::Stmt*)> skips{};
};

// Visits everything within `root`, parents first: types, templates and their instantiations, and
// implicit code.
void walk(const clang::Decl* root, const WalkCallbacks& callbacks);
void walk(const clang::Stmt* root, const WalkCallbacks& callbacks);

// Visits one declaration as it is written, with its template parameters but not a class's members.
void walk_text(const clang::Decl* root, const WalkCallbacks& callbacks);

// The branch of an `if constexpr` that is not taken, if that is known.
const clang::Stmt* discarded_branch(const clang::IfStmt* choice, const clang::ASTContext& ast);

// Visits only what can run when `function` does, in its body and in the lambdas written there. For
// an expression that is evaluated at compile time, such as a sizeof, it visits the whole but not
// the parts.
void for_each_evaluated(const clang::FunctionDecl* function,
                        const std::function<void(const clang::Stmt*)>& visit);
void for_each_evaluated(const clang::Stmt* root, const clang::ASTContext& ast,
                        const std::function<void(const clang::Stmt*)>& visit);

}  // namespace hmrc
