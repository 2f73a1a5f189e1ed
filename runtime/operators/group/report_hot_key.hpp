#pragma once

#include "exec/operator_context.hpp"

namespace hmr::detail {

// Collective. If the job has a report, notes a key that has more rows than one worker's share.
void report_hot_key(const OperatorContext& context, const Keying& keying,
                    const StoredBatches& data);

}  // namespace hmr::detail
