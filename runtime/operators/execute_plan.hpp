#pragma once

#include <functional>
#include <string>

#include "plan/lower.hpp"

namespace hmr::detail {

// Collective. Plans an action, and executes all its stages but the last, which is for `finish`.
void evaluate(const NodePtr& node, const plan::Action& action,
              const std::function<void(const plan::Stage&)>& finish);

// Collective. The records of a cache or of a stored node, whose checkpoints have been settled.
std::shared_ptr<MaterializedDataset> compute(const NodePtr& cache, const std::string& action);

// Collective. Those of a node that has no input and is no source.
std::shared_ptr<MaterializedDataset> records_of(Node& stored);

// From now on the node is its data, and no longer keeps its inputs alive.
void settle(Node& node, std::shared_ptr<MaterializedDataset> held);

// Collective. The same plan as text, with sizes predicted where they would have been measured.
std::string explain(const NodePtr& node, const plan::Action& action, Explain format);

}  // namespace hmr::detail
