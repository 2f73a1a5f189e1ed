#pragma once

#include <string>

#include <hmr/runtime/formats.hpp>

#include "exec/engine.hpp"

namespace hmr::detail {

// Collective. Evaluates `node` and writes its records, a window of splits at a time so that no rank
// holds much of the file.
void write_all(Engine& engine, const NodePtr& node, const std::string& action,
               const std::string& path, const Writing& writing);

}  // namespace hmr::detail
