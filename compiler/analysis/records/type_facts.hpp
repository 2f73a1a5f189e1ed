// Asks the DSL's own templates about a type. The parse has not instantiated them, since it never
// looks inside a struct that has no list of fields yet.
#pragma once

#include "analysis/ast/unit.hpp"

namespace hmrc {

struct TypeFacts {
  bool is_complete = false;
  bool is_scalar = false;
  bool has_default = false;
  bool has_blank = false;  // one can be made without knowing its fields
  bool is_movable = false;
  clang::SourceLocation serializer;  // where hmr::Serializer is specialized for it, if it is
  clang::QualType stand_in;          // null unless that is well formed
};

// Instantiates `type` if that has not happened yet.
TypeFacts facts_of(const Unit& unit, clang::QualType type);

}  // namespace hmrc
