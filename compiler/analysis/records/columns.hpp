// The columns into which <hmr/core/columns.hpp> will split a record. They cannot be read from the
// AST, since a struct gets its list of fields only in the generated host file.
#pragma once

#include <optional>
#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct Column {
  clang::QualType element;  // bool, char, float, double, or the std::intN_t or std::uintN_t
  bool is_variable;
  std::uint64_t elements;  // in each row, unless it is variable
  bool is_opaque = false;  // it holds nested containers, in their wire form
};

// Empty if a part of the record has a Serializer, or is a number of over 64 bits.
std::optional<std::vector<Column>> columns_of(const Unit& unit, clang::QualType record);

}  // namespace hmrc
