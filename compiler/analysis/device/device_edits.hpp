// The edits that make the user's text compile for a GPU, and mean there what it does on the host.
#pragma once

#include <vector>

#include "analysis/device/dependencies.hpp"

namespace hmrc {

// Adds the edits to the slice. Returns the declarations that must precede all of the user's.
std::vector<SlicePiece> adapt_to_device(Unit& unit, const SliceContents& needed);

}  // namespace hmrc
