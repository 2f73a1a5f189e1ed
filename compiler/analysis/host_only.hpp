// What only the CPU can do. Each answer completes "an HMR_FN lambda cannot ...", with what to do
// instead; it is empty if there is nothing wrong.
#pragma once

#include <string>

#include "analysis/unit.hpp"

namespace hmrc {

// The statement itself, apart from its children and the function that it calls.
std::string host_only_statement(const clang::Stmt* statement);

// A function that has no body in this translation unit.
std::string host_only_external(const clang::FunctionDecl* function);

// Whether every device has its own form of `function`, so that its body does not matter.
bool is_provided_everywhere(const clang::FunctionDecl* function);

}  // namespace hmrc
