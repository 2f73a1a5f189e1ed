#pragma once

#include <map>
#include <vector>

#include "analysis/ast/unit.hpp"

namespace clang {
class CallExpr;
class LambdaExpr;
class UnaryOperator;
}  // namespace clang

namespace hmrc {

// An index of the user's code, which one pass over the AST builds for the later steps.
struct CodeIndex {
  struct LambdaText {
    const clang::LambdaExpr* written = nullptr;
    std::vector<const clang::LambdaExpr*> instances;  // outside a template, only `written`

    [[nodiscard]] std::vector<const clang::Decl*> closures() const;
  };
  struct LocalDirective {
    const clang::UsingDirectiveDecl* directive;
    clang::SourceLocation end_of_block;
  };

  // Each instantiation of each lambda, marked or not, in the order of the source.
  std::vector<const clang::LambdaExpr*> lambdas;
  std::map<const clang::CXXRecordDecl*, const clang::LambdaExpr*> lambda_of_closure;
  std::map<clang::SourceLocation, LambdaText> lambda_texts;  // by where the closure is declared
  std::vector<const clang::UsingDirectiveDecl*> using_directives;  // in namespaces
  std::map<clang::SourceLocation, LocalDirective> local_directives;
  std::vector<const clang::FunctionDecl*> equality_operators;  // as written, not instantiated
  std::vector<const clang::CallExpr*> kernel_calls;            // of hmr::kernel
  std::vector<const clang::UnaryOperator*>
      member_pointers;  // each &T::m that is an argument of HMR's

  [[nodiscard]] const LambdaText& text_of(const clang::CXXRecordDecl* closure) const {
    return lambda_texts.at(closure->getLocation());
  }
};

CodeIndex index_code(const Unit& unit);

// Whether this is the closure type of an HMR_FN lambda.
bool is_marked(const clang::CXXRecordDecl* closure);

// Returns null unless `decl` is a closure type.
const clang::CXXRecordDecl* as_closure(const clang::Decl* decl);

// The call operator, or for a generic lambda each instantiation of it.
std::vector<const clang::FunctionDecl*> call_operators(const clang::CXXRecordDecl* closure);

}  // namespace hmrc
