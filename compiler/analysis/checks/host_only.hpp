// What only the CPU can do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct HostOnly {
  // Which of several faults on a line is the one to tell of.
  enum class Weight : std::uint8_t { kVague, kPlain, kStream };

  std::string action;  // completes "an HMR_FN lambda cannot ..."
  std::string advice;  // what to do instead
  Weight weight = Weight::kPlain;
};

// The statement itself, apart from its children and the function that it calls.
std::optional<HostOnly> host_only_statement(const clang::Stmt* statement, bool is_users);

// A function that no device provides: one with no body here, or a library's that is not constexpr.
HostOnly host_only_function(const clang::FunctionDecl* function);

// As users write it: "std::vector::push_back".
std::string short_name(const clang::NamedDecl* decl);

}  // namespace hmrc
