// An operator takes `&Sale::price` in place of a lambda. hmrc replaces it by that lambda in the
// text, and parses the file again, so that every later step sees which field is read.
#pragma once

#include <map>
#include <string>

#include "analysis/ast/code_index.hpp"

namespace hmrc {

// Returns the new text, by path, of each file that passes such a pointer to HMR.
std::map<std::string, std::string> replace_member_pointers(const Unit& unit,
                                                           const CodeIndex& code_index);

}  // namespace hmrc
