// How many pointers must be followed from an object to come into the one that is being watched for
// writes. At 0 it is part of that.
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

// Of a copy of an object. A bare pointer is followed even to const, in case that is cast away.
PointerDepth copy_of(PointerDepth object, clang::QualType type);

bool can_be_written(clang::QualType type);

// Whether an object of this type can keep the right to write to another.
bool can_lead_to_write(clang::QualType type);

}  // namespace hmrc
