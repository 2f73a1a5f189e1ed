// Runs the maps of an optimized stage, one phase for each. All functions are collective.
#pragma once

#include <cstdint>

#include "exec/sink.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

struct OperatorContext;

inline constexpr Partition kAllSplits{0, UINT64_MAX};

// Runs the splits within `window`, and returns the counters of the last map.
Counters run_maps(Engine& engine, const plan::Stage& stage, Sink& sink,
                  Partition window = kAllSplits);

// Stores the maps' output. A stage without maps returns its input.
DatasetPtr store_maps(Engine& engine, const plan::Stage& stage);

// Returns the maps' output as a streamed dataset, without running them.
DatasetPtr stream_maps(Engine& engine, const plan::Stage& stage);

// Stores a dataset if it is streamed, in a phase of this name.
DatasetPtr store_streamed(Engine& engine, const DatasetPtr& dataset, const std::string& name);
// The same for an operator's result. The phase does the operator's work, so it measures its rates.
DatasetPtr store_streamed(const OperatorContext& context, const DatasetPtr& dataset);

// Tells sources that they have been read, and adds what they have counted.
void conclude_sources(Engine& engine, std::span<const std::shared_ptr<UncutSource>> sources);

}  // namespace hmr::detail
