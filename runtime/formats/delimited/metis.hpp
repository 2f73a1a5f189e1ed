// METIS graph files: a line with the numbers of vertices and edges, and then a line of neighbours
// for each vertex. Nothing in one marks it as such, and it may look like a list of edges.
#pragma once

#include <cstdint>
#include <functional>

#include "formats/delimited/edge_fields.hpp"

namespace hmr::detail {

// False, and the layout is left alone, unless the file is METIS. It is if it keeps all of that
// format's rules, and either is named as one or has lines of several widths. Throws for a damaged
// file that is named as one and is no list of edges either.
bool inspect_metis(const InputFile& file, EdgeLayout& layout);

// Calls `add(edge, offset)` for the arcs of the split from `begin` up to `end`.
void read_metis_arcs(const InputFile& file, const EdgeLayout& layout, std::uint64_t begin,
                     std::uint64_t end, Buffer& scratch,
                     const std::function<void(ParsedEdge, std::uint64_t)>& add);

}  // namespace hmr::detail
