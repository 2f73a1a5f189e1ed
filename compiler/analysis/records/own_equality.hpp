#pragma once

#include <optional>
#include <set>
#include <string>

#include "analysis/ast/code_index.hpp"

namespace hmrc {

// A hand-written operator== of a struct.
struct OwnEquality {
  const clang::FunctionDecl* function;
  // The fields that it compares, if that is all it does. Only then can a hash agree with it.
  // A base that it compares as a whole is among them, as "class Name".
  std::optional<std::set<std::string>> fields;

  // True also if it is not known what it compares.
  [[nodiscard]] bool compares(const clang::FieldDecl* field) const;
  [[nodiscard]] bool compares(const clang::CXXBaseSpecifier& base) const;
};

std::optional<OwnEquality> find_own_equality(const CodeIndex& code_index,
                                             const clang::CXXRecordDecl* record);

}  // namespace hmrc
