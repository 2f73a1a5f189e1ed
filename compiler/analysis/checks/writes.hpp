// Finds what may write to an object, by its name or through any reference, pointer or iterator that
// is derived from it, in any function that it is passed to. The analysis is flow-insensitive.
#pragma once

#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct Write {
  const clang::Expr* expression;  // an assignment, or a call that leads to one
  // Where that assignment is, if it is in another function.
  clang::SourceLocation deepest{};
};

// The writes in the text of `function` to a variable or a member of `this`; with no `target`, to
// `*this`.
std::vector<Write> find_writes(const clang::FunctionDecl* function, const clang::ValueDecl* target);

}  // namespace hmrc
