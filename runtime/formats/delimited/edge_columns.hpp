// What the names in the header of an edge list say about its columns.
#pragma once

#include "formats/delimited/edge_fields.hpp"

namespace hmr::detail {

// Whether two of the names are plainly those of an edge's ends, as `src` and `dst` are.
bool names_both_ends(const EdgeFields& names);

// Sets the layout's columns. A column that only may hold the weights does so if `first_row` has a
// number there. Throws, without a place, if the names leave the columns open.
void bind_edge_columns(const EdgeFields& names, const EdgeFields& first_row, EdgeReading reading,
                       EdgeLayout& layout);

}  // namespace hmr::detail
