// Cuts the declarations that kernels need out of the user's text.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/unit.hpp"

namespace hmrc {

// Declarations are known by where their names stand, which a template shares with its
// instantiations. What holds no such place is left out, down to single members of a class.
using Places = std::set<Range>;

// The needed declarations at namespace scope, in the order of the source.
std::vector<SlicePiece> excerpt_namespaces(const Unit& unit, const Places& needed);

// One declaration from inside a function, added to `piece`.
void excerpt_local(const Unit& unit, const Places& needed, const clang::Decl* decl,
                   SlicePiece& piece);

// "a::b" for the namespaces around and including `scope`. Unnamed ones are dissolved.
std::string namespace_path(const clang::DeclContext* scope);

}  // namespace hmrc
