#pragma once

#include <string>

#include <hmr/runtime/formats.hpp>

#include "exec/engine.hpp"
#include "operators/execute_plan.hpp"

namespace hmr::detail {

// Collective. Checks and opens the output, and then calls `evaluate`, which must run the plan of
// `node` and pass on its last stage. That stage is written a window of splits at a time, so that no
// rank holds much of the output.
void write_all(Engine& engine, const NodePtr& node, const std::string& path, const Writing& writing,
               const std::function<void(const RunLastStage&)>& evaluate);

}  // namespace hmr::detail
