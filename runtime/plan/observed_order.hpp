// Finds the datasets whose order an action's result depends on.
//
// A shuffle's output comes in an order that depends on timing. That must not show: a key's index or
// a sample has to be the same in every action. Fixing the order costs time, so it is done only for
// the shuffles that this analysis finds.
#pragma once

#include <span>
#include <unordered_set>

#include "plan/node.hpp"

namespace hmr::detail::plan {

// `lineage` ends with the action's dataset. `lists_records` is true if the action hands that over
// as a sequence, as `collect` and the writers do.
std::unordered_set<const Node*> nodes_with_observed_order(std::span<const NodePtr> lineage,
                                                          bool lists_records);

}  // namespace hmr::detail::plan
