#pragma once

#include <memory>

#include "engine/pipeline.hpp"

namespace hmr::detail {

// Collective and stable. A sample cuts the keys into ranges of about equal size, each row goes to
// its range's owner, and each range is sorted by itself.
std::shared_ptr<const Stored> sample_sort(Engine& engine, std::shared_ptr<const Stored> input,
                                          const Ordering& ordering);

}  // namespace hmr::detail
