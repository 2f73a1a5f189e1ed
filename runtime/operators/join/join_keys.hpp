// Gives a scan the keys of the joins that its rows are on their way to.
#pragma once

#include "exec/engine.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

// Collective. Pushes the scan's spec down to its source, with a filter for each request whose side
// has been stored and is small enough to be worth one.
void push_spec_down(Engine& engine, plan::Scan& scan, bool wants_reasons);

}  // namespace hmr::detail
