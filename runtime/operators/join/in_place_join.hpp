// The two strategies in which the probe side stays where it is, because each rank has all the build
// rows that its probe rows can match. The result is streamed, in the probe side's order. The
// indexed rows that are kept for their marks come last. Both calls are collective.
#pragma once

#include "operators/join/hash_join.hpp"

namespace hmr::detail {

// Copies the build side to every rank.
DatasetPtr broadcast_join(const OperatorContext& context, const HashJoin& join,
                          const OperatorInput& build, const OperatorInput& probe);

// For sides whose equal keys lie on the same rank: each rank indexes its own build rows. With
// `checks_memory`, it returns null if some rank has too many.
DatasetPtr local_join(const OperatorContext& context, const HashJoin& join,
                      const OperatorInput& build, const OperatorInput& probe, bool checks_memory);

}  // namespace hmr::detail
