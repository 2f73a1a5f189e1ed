// Copies of the values of a graph's vertices, for a dense step. Both calls are collective. They
// take this rank's values, which have `bytes` each, and return an array by vertex, which is valid
// until the next such call.
#pragma once

#include <cstddef>

#include <hmr/runtime/graph.hpp>

namespace hmr::detail {

const std::byte* copy_all_values(const GraphData& graph, const Call& call, std::size_t bytes,
                                 const void* own);

// The array holds only this rank's values and its halo: the far ends of its inward or outward arcs.
const std::byte* copy_halo(const GraphData& graph, const Call& call, bool inward, std::size_t bytes,
                           const void* own);

}  // namespace hmr::detail
