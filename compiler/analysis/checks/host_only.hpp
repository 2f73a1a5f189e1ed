// Finds and describes the operations that only a CPU can do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct HostOnly {
  // Decides which of several faults on one line is reported.
  enum class Weight : std::uint8_t { kVague, kPlain, kStream };

  std::string action;  // completes "an HMR_FN lambda cannot ..."
  std::string advice;  // what to do instead
  Weight weight = Weight::kPlain;
};

// Checks the statement itself, without its children or the function that it calls.
std::optional<HostOnly> host_only_statement(const clang::Stmt* statement, bool is_users);

// Describes a function that no device provides: one with no body here, or a library function that
// is not constexpr.
HostOnly host_only_function(const clang::FunctionDecl* function);

// Returns the name as users write it, such as "std::vector::push_back".
std::string short_name(const clang::NamedDecl* decl);

}  // namespace hmrc
