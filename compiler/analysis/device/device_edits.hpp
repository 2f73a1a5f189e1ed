// The changes by which the user's text compiles for a GPU, and means there what it did on the host.
#pragma once

#include <vector>

#include "analysis/device/dependencies.hpp"

namespace hmrc {

// Adds them to the slice. Returns the declarations that must come before all of the user's.
std::vector<SlicePiece> adapt_to_device(Unit& unit, const SliceContents& needed);

}  // namespace hmrc
