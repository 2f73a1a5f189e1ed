// Finds the functions that a piece of code can call, explicitly or implicitly.
#pragma once

#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

// Returns `named` and, if it is a constant, the variables and functions that it points at.
std::vector<const clang::ValueDecl*> named_through(const clang::ValueDecl* named);

// Returns the callees of the statement itself, without those of its children. Naming a function
// counts as a call, since a pointer to it may be called anywhere. Each result is a definition, if
// the function has one.
std::vector<const clang::FunctionDecl*> callees_of(const clang::Stmt* statement);

// A destructor's body does not show that it destroys the members and bases.
std::vector<const clang::FunctionDecl*> implied_callees(const clang::FunctionDecl* function);

// Whether a library's function can call back into the user's code. What HMR calls from `emit`
// belongs to the next lambda.
bool may_call_back(const Unit& unit, const clang::FunctionDecl* function);

// Returns `roots` and all the user's functions that they can reach.
std::vector<const clang::FunctionDecl*> reached_from(const Unit& unit,
                                                     std::vector<const clang::FunctionDecl*> roots);

// Whether any function that `roots` can reach is recursive.
bool can_recurse(const Unit& unit, const std::vector<const clang::FunctionDecl*>& roots);

}  // namespace hmrc
