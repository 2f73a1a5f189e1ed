// The strategy for two large sides, and for full joins: both sides are partitioned by key, and one
// task joins each bucket. A bucket whose build rows do not fit in memory is divided again, as in a
// Grace hash join. The probe rows of a hot key are spread over all buckets, and its build rows are
// copied to all of them.
#pragma once

#include "operators/join/hash_join.hpp"

namespace hmr::detail {

// Collective. It fills in `choices`, or repeats them if they have been made.
DatasetPtr partitioned_join(const OperatorContext& context, const HashJoin& join,
                            OperatorInput build, OperatorInput probe, JoinChoices& choices);

}  // namespace hmr::detail
