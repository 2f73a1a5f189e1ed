// The `checkpoint` operator, and the computing of caches in a job that has checkpoints.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "exec/checkpoint_state.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

// Collective, before an action. Reads back each checkpoint that `node` needs, or else computes and
// writes it. From then on the checkpoint behaves as a cache.
void resolve_checkpoints(const NodePtr& node);

// Returns the caches in the lineage of `node` that are not computed yet and pass `test`. It does
// not look at the inputs of a cache that it returns.
std::vector<NodePtr> last_caches_of(const NodePtr& node,
                                    const std::function<bool(const Node&)>& test);

// Returns the digests of the caches in the lineage of `node` that are not computed yet.
// `digest_lineage` must have been called.
std::vector<std::uint64_t> pending_caches_of(const NodePtr& node);

// Collective. Computes a cache and its checkpoints, and returns what that added to the counters.
CounterSums compute_cache(const NodePtr& cache, const std::string& action);

}  // namespace hmr::detail
