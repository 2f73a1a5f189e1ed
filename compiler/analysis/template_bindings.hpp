#pragma once

#include <string>
#include <vector>

#include "analysis/unit.hpp"

namespace hmrc {

struct TemplateBinding {
  std::string name;  // empty for an `auto` parameter, or one that has no name
  clang::TemplateArgument argument;

  // Whether an alias or a constant can stand for it.
  [[nodiscard]] bool is_simple() const {
    return !name.empty() && (is_type() || argument.getKind() == clang::TemplateArgument::Integral);
  }
  [[nodiscard]] bool is_type() const { return argument.getKind() == clang::TemplateArgument::Type; }
};

// The template parameters that come into scope with an instantiated function: its classes' and then
// its own, under the names that its definition gives them.
std::vector<TemplateBinding> template_bindings(const clang::FunctionDecl* function);

// The functions around a declaration, from the outermost in.
std::vector<const clang::FunctionDecl*> enclosing_functions(const clang::Decl* decl);

}  // namespace hmrc
