// Runs the maps of an optimized stage, one phase for each. Both functions are collective.
#pragma once

#include <cstdint>

#include "exec/sink.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

inline constexpr Partition kAllSplits{0, UINT64_MAX};

// Runs the splits within `window`, and returns the result of the last map's phase.
PhaseResult run_maps(Engine& engine, const plan::Stage& stage, Sink& sink,
                     Partition window = kAllSplits);

// Stores the maps' output. A stage without maps returns its input.
DatasetPtr store_maps(Engine& engine, const plan::Stage& stage);

}  // namespace hmr::detail
