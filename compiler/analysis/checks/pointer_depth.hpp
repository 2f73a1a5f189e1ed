// How many pointers must be followed from an object to reach the object that is being watched for
// writes. At 0 it is part of the watched object.
#pragma once

#include <algorithm>

#include "analysis/ast/unit.hpp"

namespace hmrc {

using PointerDepth = unsigned;
inline constexpr PointerDepth kUnrelated = 8;
inline constexpr PointerDepth kOfClosure = 4;  // which only its own body can follow

inline PointerDepth behind(PointerDepth pointer) {
  return pointer == kUnrelated ? pointer : std::max(pointer, 1U) - 1;
}
inline PointerDepth address_of(PointerDepth object) { return std::min(object + 1, kUnrelated); }

// Returns the depth of a copy of an object. A raw pointer is followed even if it points to const,
// in case that is cast away.
PointerDepth copy_of(PointerDepth object, clang::QualType type);

bool can_be_written(clang::QualType type);

// Whether an object of this type can hold a way to write to another object.
bool can_lead_to_write(clang::QualType type);

}  // namespace hmrc
