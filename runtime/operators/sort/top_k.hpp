#pragma once

#include <cstdint>

#include "exec/maps.hpp"

namespace hmr::detail {

// Collective. On rank 0, the first `limit` rows of a refined stage by `ordering`; of equal rows,
// the earlier. Other ranks get none.
Batch top_rows(Engine& engine, const plan::Stage& stage, std::uint64_t limit,
               const Ordering& ordering, Schema result);

}  // namespace hmr::detail
