// Maps between a template as it is written and its instantiations.
#pragma once

#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

// Returns what `decl` was instantiated from, or else `decl` itself.
const clang::Decl* as_written(const clang::Decl* decl);

// The template that `decl` specializes, or the member of one; null if there is none.
const clang::Decl* primary_of(const clang::Decl* decl);

// Returns the functions, classes and variable templates that enclose `decl`, innermost first.
std::vector<const clang::Decl*> enclosing(const clang::Decl* decl);

// The template parameters that are in scope at a declaration as it is written.
std::vector<const clang::NamedDecl*> parameters_in_scope(const clang::Decl* written);
unsigned depth_of(const clang::NamedDecl* parameter);

// Returns the argument that a template parameter has within `instance`.
clang::TemplateArgument argument_for(const clang::NamedDecl* parameter,
                                     const clang::Decl* instance);

// Returns the instantiations, within `instance`, of a variable of an enclosing function. A pack may
// have any number.
std::vector<const clang::ValueDecl*> variables_for(const clang::ValueDecl* written,
                                                   const clang::Decl* instance);
bool is_variable_for(const clang::Decl* decl, const clang::ValueDecl* written);

// Returns the class of `this` at `decl`, if any.
const clang::CXXRecordDecl* class_of_this(const clang::Decl* decl);

// A data member of a class or of its bases.
const clang::FieldDecl* find_field(const clang::CXXRecordDecl* record, llvm::StringRef name);

}  // namespace hmrc
