// Packs the values of each key into one cell, for rows that fit in a worker's memory.
#pragma once

#include <vector>

#include "exec/operator_context.hpp"

namespace hmr::detail {

// `sides` has one batch for each input. It emits a row for each key that any of them has.
void emit_groups(const OperatorContext& context, const GroupSpec& spec, std::vector<Batch> sides,
                 const EmitBatch& emit);

}  // namespace hmr::detail
