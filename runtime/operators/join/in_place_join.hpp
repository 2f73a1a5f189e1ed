// The two strategies in which the probe side stays where it is, because each rank has all the build
// rows that its probe rows can match. The result has the probe side's order and partitioning. Both
// calls are collective.
#pragma once

#include "operators/join/hash_join.hpp"

namespace hmr::detail {

// Copies the build side to every rank.
DatasetPtr broadcast_join(const OperatorContext& context, const HashJoin& join,
                          const OperatorInput& build, const OperatorInput& probe);

// For sides whose equal keys lie on the same rank: each rank indexes its own build rows. Returns
// null if a key repeats among them. With `checks_memory`, it also does so if memory is short.
DatasetPtr local_join(const OperatorContext& context, const HashJoin& join,
                      const OperatorInput& build, const OperatorInput& probe, bool checks_memory);

}  // namespace hmr::detail
