// nvcc 13 refuses a left fold in a generic lambda, if the pack is empty and comes from
// around that lambda. It is valid C++, so no parse by Clang objects.
#pragma once

#include <clang/AST/DeclBase.h>

namespace hmrc {

// The place of such a fold within `root` or its instantiations; invalid if there is none.
clang::SourceLocation find_empty_left_fold(const clang::Decl* root);

}  // namespace hmrc
