#pragma once

#include <cstdint>

#include "exec/maps.hpp"

namespace hmr::detail {

// Collective. Returns on rank 0 the first `limit` rows of an optimized stage by `ordering`. Of
// equal rows it keeps the earlier. Other ranks get no rows.
Batch top_rows(Engine& engine, const plan::Stage& stage, std::uint64_t limit,
               const Ordering& ordering, Schema result);

}  // namespace hmr::detail
