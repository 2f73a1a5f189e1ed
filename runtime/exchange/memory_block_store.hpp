#pragma once

#include <memory>

#include "exchange/block_store.hpp"

namespace hmr::detail {

// Segments of shared memory, in which the receivers use their parcels where they lie.
std::unique_ptr<BlockStore> make_memory_block_store(int rank);

}  // namespace hmr::detail
