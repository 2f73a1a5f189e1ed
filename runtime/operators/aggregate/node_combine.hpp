#pragma once

#include <cstdint>

#include "operators/aggregate/combined_pairs.hpp"

namespace hmr::detail {

// Collective. Sends the pairs in the ranks' NodeCombineBuffers, `total_bytes` in all, to their
// buckets. They go up and down a tree if the plan allows that and they prove few, and otherwise
// from each rank directly.
void flush_node_buffers(Engine& engine, const plan::Stage& stage, CombinedPairs& pairs,
                        std::uint64_t total_bytes);

}  // namespace hmr::detail
