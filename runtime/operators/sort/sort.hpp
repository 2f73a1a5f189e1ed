// The sort by which keyed operators give their results a fixed order.
#pragma once

#include "exec/operator_context.hpp"

namespace hmr::detail {

// Collective. Orders the rows by the hashes of their keys, and a partitioned input then stays on
// its ranks. In reproducible mode it orders them by `keying.words`. The sort is stable, and frees
// its input if it is the last owner.
DatasetPtr sort_by_keys(const OperatorContext& context, const Keying& keying, DatasetPtr input);

}  // namespace hmr::detail
