// Which functions a piece of code can call, spelt or not.
#pragma once

#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

// `named`, and if it is a constant, the variables and functions that it points at.
std::vector<const clang::ValueDecl*> named_through(const clang::ValueDecl* named);

// Of the statement itself, apart from its children. To name a function counts as a call, since a
// pointer to it may be called anywhere. Each is its definition, if it has one.
std::vector<const clang::FunctionDecl*> callees_of(const clang::Stmt* statement);

// A destructor's body does not show that it destroys the members and bases.
std::vector<const clang::FunctionDecl*> implied_callees(const clang::FunctionDecl* function);

// Whether a library's function can call back into the user's code. What HMR calls from `emit`
// belongs to the next lambda.
bool may_call_back(const Unit& unit, const clang::FunctionDecl* function);

// The user's functions that can run when these do, and these themselves.
std::vector<const clang::FunctionDecl*> reached_from(const Unit& unit,
                                                     std::vector<const clang::FunctionDecl*> roots);

// Whether anything that these can call may come to call itself.
bool can_recurse(const Unit& unit, const std::vector<const clang::FunctionDecl*>& roots);

}  // namespace hmrc
