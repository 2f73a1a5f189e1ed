// How the interpreter lays out an object: as a row of cells, one for each number, pointer or
// reference in it, with the bases before the fields.
#pragma once

#include "analysis/ast/unit.hpp"
#include "analysis/reducers/terms.hpp"

namespace hmrc::reducers {

inline bool is_number(clang::QualType type) { return type->isRealType() || type->isEnumeralType(); }

// Refuses any type but an integer of up to 64 bits, a float or a double.
NumberType number_type(clang::QualType type, const clang::ASTContext& ast);

// The type of each cell. An empty class has one, so that each object has an address.
std::vector<clang::QualType> cell_types(clang::QualType type, const clang::ASTContext& ast);
std::int64_t count_cells(clang::QualType type, const clang::ASTContext& ast);
std::int64_t offset_of(const clang::FieldDecl* field);
std::int64_t offset_of(const clang::CXXRecordDecl* base, const clang::CXXRecordDecl* derived);

struct Leaf {
  std::int64_t cell;
  NumberType type;
  std::string path;  // as ".first[2]"
};

// The numbers of a reducer's value, in the order of hmr::detail::fields_of. Refuses a type that
// holds anything else, or too many.
std::vector<Leaf> leaves_of(const Unit& unit, clang::QualType type);

}  // namespace hmrc::reducers
