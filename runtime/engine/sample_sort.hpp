#pragma once

#include <memory>

#include "engine/maps.hpp"

namespace hmr::detail {

// Collective and stable. A sample cuts the keys into ranges of about equal size, each row goes to
// its range's owner, and each range is sorted by itself.
std::shared_ptr<Held> sample_sort(Engine& engine, plan::Stage stage);

}  // namespace hmr::detail
