// Finds the results of a function that point into its own local variables or temporaries.
#pragma once

#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct ViewEscape {
  const clang::Expr* returned;
  const clang::ValueDecl* variable;  // null if it points only into temporaries
};

// `function` has a body, and the objects that its arguments point to outlive the call.
std::vector<ViewEscape> find_view_escapes(const Unit& unit, const clang::FunctionDecl* function);

}  // namespace hmrc
