#pragma once

#include <cstdint>

#include "operators/aggregate/combined_pairs.hpp"

namespace hmr::detail {

// Collective. Takes what the ranks have withheld, `total_bytes` in all, to the buckets' owners: up
// and down a tree if the plan has one and the pairs prove few, and else from each rank directly.
void deliver_withheld(Engine& engine, const plan::Stage& stage, Buckets& buckets,
                      std::uint64_t total_bytes);

}  // namespace hmr::detail
