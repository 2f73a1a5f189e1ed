#pragma once

#include <memory>

#include "engine/pipeline.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

// Collective. Each worker combines, what its table gives up is shuffled by hash, and each bucket's
// owner merges it.
std::shared_ptr<const Stored> reduce_by_key(Engine& engine, Pipeline input,
                                            const ReduceByKeyOp& op);

}  // namespace hmr::detail
