// hmrc edits the user's text, and cannot edit one use of a #define. So it writes such a use out,
// and parses the file again.
#pragma once

#include <clang/Lex/Preprocessor.h>

#include <map>
#include <string>

#include "analysis/ast/unit.hpp"

namespace hmrc {

// The new text of each file, by its path, in which the unit has asked for a macro to be written
// out.
std::map<std::string, std::string> expand_macros(const Unit& unit,
                                                 const clang::Preprocessor& preprocessor);

}  // namespace hmrc
