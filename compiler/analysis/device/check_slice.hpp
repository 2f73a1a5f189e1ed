// Verifies a slice. Clang parses the CUDA file as plain C++, and the names in each function must
// resolve as they do in the user's own file.
#pragma once

#include <clang/Frontend/CompilerInvocation.h>

#include <optional>
#include <string>
#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct SliceError {
  clang::SourceLocation place;
  std::string why;
};

// `sliced` are the declarations that `cuda_text` was cut from, by a parse with these flags.
std::optional<SliceError> check_slice(const Unit& unit,
                                      const std::vector<const clang::Decl*>& sliced,
                                      const std::string& cuda_text,
                                      const clang::CompilerInvocation& flags);

}  // namespace hmrc
