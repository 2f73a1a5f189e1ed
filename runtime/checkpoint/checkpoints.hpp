// The `checkpoint` operator, and the computing of caches in a job that has checkpoints.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "exec/checkpoint_state.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

// Collective, before an action. Each checkpoint that `node` needs is read back, or else computed
// and written. It is a cache from then on.
void settle_checkpoints(const NodePtr& node);

// The caches that have yet to be computed for `node` and that pass `test`, without those that lead
// only to one of these.
std::vector<NodePtr> last_caches_of(const NodePtr& node,
                                    const std::function<bool(const Node&)>& test);

// The origins of the caches that have yet to be computed for `node`, which has been traced.
std::vector<std::uint64_t> pending_caches_of(const NodePtr& node);

// Collective. Computes a cache with its checkpoints, and returns what the counters have gained.
CounterSums compute_cache(const NodePtr& cache, const std::string& action);

}  // namespace hmr::detail
