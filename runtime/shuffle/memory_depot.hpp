#pragma once

#include <memory>

#include "shuffle/depot.hpp"

namespace hmr::detail {

// One segment of shared memory for all receivers, which use their parcels where they lie.
std::unique_ptr<Depot> make_memory_depot(int rank);

}  // namespace hmr::detail
