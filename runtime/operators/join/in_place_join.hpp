// The two strategies in which the probe side stays where it is, because each rank has all the build
// rows that its probe rows can match. The result is streamed, in the probe side's order. The
// indexed rows that are kept for their marks come last.
#pragma once

#include "operators/join/hash_join.hpp"

namespace hmr::detail {

// Collective. With `is_copied`, the build side is broadcast to every rank. Otherwise the equal keys
// of both sides must lie on the same rank, and each rank indexes its own build rows.
DatasetPtr in_place_join(const OperatorContext& context, const HashJoin& join,
                         const OperatorInput& build, const OperatorInput& probe, bool is_copied);

}  // namespace hmr::detail
