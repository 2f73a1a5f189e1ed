// What a type says about the lifetime of the bytes that are reached through it.
#pragma once

#include <vector>

#include "analysis/ast/unit.hpp"

namespace hmrc {

// Whether a value of this type can point outside itself, as a pointer, a view or an iterator does.
bool holds_address(clang::QualType type);

// Whether the addresses that its methods give out lead into the object, or into memory that it
// owns. That is so for a string or a vector, and not for a view or an iterator.
bool is_owner(clang::QualType type);

// Whether an object of this type has characters or numbers that a view could point at. A vector of
// views has none.
bool owns_viewable_bytes(clang::QualType type);

// Whether it has several fields or parts that hold addresses.
bool has_several_addresses(clang::QualType type);

// Whether converting a `source` to a `target` makes a view of bytes that the source owns.
bool borrows(clang::QualType source, clang::QualType target);

// The element of a container, or the fields of a pair, a tuple or an optional. Empty otherwise.
std::vector<clang::QualType> part_types(clang::QualType type);

}  // namespace hmrc
