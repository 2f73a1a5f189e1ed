#pragma once

#include <memory>

#include "exchange/block_store.hpp"

namespace hmr::detail {

// A block store in segments of shared memory. Receivers read the blocks in place.
std::unique_ptr<BlockStore> make_memory_block_store(int rank);

}  // namespace hmr::detail
