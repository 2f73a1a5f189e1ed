// The results of name lookup in the user's functions, in terms that can be compared between the
// host's parse and that of the CUDA file: what each line calls, the constants that it uses, and its
// variables' types.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct UsersLine {
  std::string path;
  unsigned line = 0;

  auto operator<=>(const UsersLine&) const = default;
};

struct Resolution {
  UsersLine place;
  std::string text;  // completes "this line ..."

  auto operator<=>(const Resolution&) const = default;
};

// For each function, known by its line and name: the facts of each of its instantiations.
using NameResolutions = std::map<std::pair<UsersLine, std::string>, std::set<std::set<Resolution>>>;

// Empty for a place that is not in the user's text.
using LineFinder = std::function<std::optional<UsersLine>(clang::SourceLocation)>;

// Of all the functions within `root`.
void add_resolutions(const clang::Decl* root, const LineFinder& line_of,
                     NameResolutions& resolutions);

}  // namespace hmrc
