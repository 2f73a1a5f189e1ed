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

// Whether it is known that no two records of `last` agree in their first `columns` columns.
bool has_unique_keys(const Node& last, std::size_t columns);

// `lineage` is as lineage_of gives it. `lists_records` is true if the action hands its dataset over
// as a sequence, as `collect` and the writers do.
//
// A cache is computed once, so its order matters only if it can be compared with another copy. That
// is so if the program can still reach the dataset before it, or if the job `has_checkpoints`,
// which a rerun mixes with what it computes anew.
std::unordered_set<const Node*> nodes_with_observed_order(std::span<const NodePtr> lineage,
                                                          bool lists_records, bool has_checkpoints);

}  // namespace hmr::detail::plan
