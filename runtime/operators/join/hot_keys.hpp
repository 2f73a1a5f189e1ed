// Finds the keys that would overload their bucket in a partitioned join.
#pragma once

#include <cstddef>

#include "exec/operator_context.hpp"

namespace hmr::detail {

// Collective. Returns one probe row for each key that has a whole bucket's share of the probe rows,
// and whose build rows are few enough to be copied to every bucket.
Batch find_hot_keys(const OperatorContext& context, const Keying& keying,
                    const StoredBatches& build, const StoredBatches& probe, std::size_t buckets);

}  // namespace hmr::detail
