// The two ways through the AST. A RecursiveASTVisitor is slow to compile, so there is only this
// one.
#pragma once

#include <functional>

namespace clang {
class Decl;
class FunctionDecl;
class NamedDecl;
class SourceLocation;
class Stmt;
}  // namespace clang

namespace hmrc {

// Any of them may be empty.
struct Listener {
  std::function<void(const clang::Stmt*)> on_statement{};
  std::function<void(const clang::Decl*)> on_declaration{};
  // `is_qualified` says whether anything, such as `a::` or `a.`, stands before the name.
  std::function<void(const clang::NamedDecl*, clang::SourceLocation, bool is_qualified)> on_name{};
};

// Everything within `root`, parents first: types, templates and their instantiations, and the code
// that the compiler supplies.
void walk(const clang::Decl* root, const Listener& listener);

// Only what can run when `function` does, in its body and in the lambdas written there.
void for_each_evaluated(const clang::FunctionDecl* function,
                        const std::function<void(const clang::Stmt*)>& visit);

}  // namespace hmrc
