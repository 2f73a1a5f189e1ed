#pragma once

#include "analysis/ast/unit.hpp"

namespace hmrc {

// The first of the user's calls, among the operators with these names, that takes or gives a
// dataset of `record`. Failing that, any call that does. It walks the whole file, so it is for
// diagnostics only.
clang::SourceLocation find_record_use(const Unit& unit, clang::QualType record,
                                      llvm::ArrayRef<llvm::StringRef> operators);

}  // namespace hmrc
