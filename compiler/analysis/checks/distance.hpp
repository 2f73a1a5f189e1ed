// How many pointers must be followed from an object to come into the one that is being watched for
// writes. At 0 it is part of that.
#pragma once

#include <algorithm>

#include "analysis/ast/unit.hpp"

namespace hmrc {

using Distance = unsigned;
inline constexpr Distance kUnrelated = 8;
inline constexpr Distance kOfClosure = 4;  // which only its own body can follow

inline Distance behind(Distance pointer) {
  return pointer == kUnrelated ? pointer : std::max(pointer, 1U) - 1;
}
inline Distance address_of(Distance object) { return std::min(object + 1, kUnrelated); }

// Of a copy of an object. A bare pointer is followed even to const, in case that is cast away.
Distance copy_of(Distance object, clang::QualType type);

bool can_be_written(clang::QualType type);

// Whether an object of this type can keep the right to write to another.
bool can_lead_to_write(clang::QualType type);

}  // namespace hmrc
