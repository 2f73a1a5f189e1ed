// The members of a class or template that CUDA code keeps although nothing names them, because a
// concept or a trait may test for them. Also the parts of a needed declaration that it drops.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct ClassExtras {
  std::vector<const clang::Decl*> whole;             // aliases, constants and defaulted comparisons
  std::vector<const clang::FunctionDecl*> declared;  // operators, and methods of the `probed` names
};

// `places` are those of what is needed already.
ClassExtras class_extras(const Unit& unit, const clang::CXXRecordDecl* record,
                         const std::set<std::string>& probed,
                         const std::set<clang::SourceLocation>& places);

// Returns a template's deduction guides, and those specializations that can serve as traits.
std::vector<const clang::Decl*> template_extras(const Unit& unit,
                                                const clang::TemplateDecl* generic);

// Whether a field's default initializer stays even if no constructor is seen to use it.
bool keeps_default(const Unit& unit, const clang::FieldDecl* field);

// Whether a variable in a namespace can have been named only in a decltype or a sizeof.
bool is_only_for_its_type(const clang::VarDecl* variable);

}  // namespace hmrc
