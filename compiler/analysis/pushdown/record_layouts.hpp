// Where the parts of a record lie among its columns.
#pragma once

#include <clang/AST/Type.h>

#include <cstddef>
#include <map>
#include <optional>

#include "analysis/ast/unit.hpp"

namespace hmrc::pushdown {

class RecordLayouts {
 public:
  explicit RecordLayouts(const Unit& unit) : unit_(unit) {}

  // The number of columns of a type whose values can be traced column by column. Such a type is
  // copied member by member, and runs none of the user's code when it is copied or destroyed.
  std::optional<std::size_t> width_of(clang::QualType type);

  // Each returns the first column of a part within a record that can be traced.
  std::size_t offset_of_field(const clang::FieldDecl* field);
  std::size_t offset_of_base(const clang::CXXRecordDecl* record, const clang::CXXRecordDecl* base);
  std::size_t offset_of_element(const clang::CXXRecordDecl* pair_or_tuple, std::size_t index);

 private:
  bool is_plain(clang::QualType type);

  const Unit& unit_;
  std::map<const clang::Type*, std::optional<std::size_t>> widths_;
  std::vector<const clang::CXXRecordDecl*> open_;  // those around the type that `is_plain` is at
};

// Whether the type is hmr::Str, std::string or std::string_view. These convert to each other
// without changing a byte.
bool is_text(clang::QualType type);

// Whether the type is a library's class with one of these names, within the namespace `space`.
bool is_class(clang::QualType type, llvm::StringRef space,
              std::initializer_list<llvm::StringRef> names);

}  // namespace hmrc::pushdown
