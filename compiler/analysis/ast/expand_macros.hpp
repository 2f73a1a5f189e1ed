// hmrc edits the user's text, and cannot edit just one use of a #define. So it expands such a use
// in the text, and parses the file again.
#pragma once

#include <clang/Lex/Preprocessor.h>

#include <map>
#include <string>

#include "analysis/ast/unit.hpp"

namespace hmrc {

// Returns the new text, by path, of each file in which a macro has to be expanded.
std::map<std::string, std::string> expand_macros(const Unit& unit,
                                                 const clang::Preprocessor& preprocessor);

}  // namespace hmrc
