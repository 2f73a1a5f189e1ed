#pragma once

#include <string>

#include "plan/lower.hpp"

namespace hmr::detail {

// Collective. Plans an action, and executes all its stages but the last. Returns that one, refined.
plan::Stage evaluate(const NodePtr& node, const plan::Action& action);

// Collective. The same plan as text, with sizes predicted where they would have been measured.
std::string explain(const NodePtr& node, const plan::Action& action, Explain format);

}  // namespace hmr::detail
