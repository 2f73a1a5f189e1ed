#pragma once

#include "engine/pipeline.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

// Collective. Runs every shuffle and fills every cache that `node` depends on, and returns the
// pipeline that is left to yield its records.
Pipeline evaluate(const NodePtr& node);

}  // namespace hmr::detail
