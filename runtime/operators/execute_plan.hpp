// Plans an action and executes its stages. All calls are collective, and the checkpoints that a
// node needs must have been resolved before them.
#pragma once

#include <functional>
#include <string>

#include "plan/lower.hpp"

namespace hmr::detail {

using RunLastStage = std::function<void(const plan::Stage&)>;

// Executes every stage but the last, which it optimizes and passes to `run_last_stage`.
void execute_plan(const NodePtr& node, const plan::Action& action,
                  const RunLastStage& run_last_stage);

// Returns the same plan as text, with sizes predicted where they would have been measured.
std::string explain(const NodePtr& node, const plan::Action& action, Explain format);

// Returns the records of a cache, which it computes if need be, or those of a stored node.
DatasetPtr compute(const NodePtr& cache, const std::string& action);

// Returns the records of a node that has no input and is no source.
DatasetPtr records_of(Node& stored);

// Replaces the node's operation by its result, so that it no longer keeps its inputs alive.
void materialize(Node& node, DatasetPtr dataset);

}  // namespace hmr::detail
