#pragma once

#include <optional>
#include <set>
#include <string>

#include "analysis/survey.hpp"

namespace hmrc {

// A hand-written operator== of a struct.
struct OwnEquality {
  const clang::FunctionDecl* function;
  // The fields that it compares, if that is all it does. Only then can a hash agree with it.
  std::optional<std::set<std::string>> fields;
};

std::optional<OwnEquality> find_own_equality(const Survey& survey,
                                             const clang::CXXRecordDecl* record);

}  // namespace hmrc
