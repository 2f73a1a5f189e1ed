// Executes the maps of a refined stage, a phase for each. The functions that run one are
// collective.
#pragma once

#include <memory>

#include "exec/partition_buffers.hpp"
#include "exec/sink.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

inline constexpr Partition kAllSplits{0, UINT64_MAX};

// Over the splits within `window`. The result is the last map's.
PhaseResult run_maps(Engine& engine, const plan::Stage& stage, const Sink& sink,
                     Partition window = kAllSplits);

// Throws if `action` has brought more than the budget allows to one place.
void refuse_large_result(const Engine& engine, const std::string& action, std::uint64_t bytes);

// Each batch stays where it was made.
std::shared_ptr<MaterializedDataset> store_maps(Engine& engine, const plan::Stage& stage);

// A dataset of the batches that each rank has kept in a phase, and that its GPUs have made.
std::shared_ptr<MaterializedDataset> store(Engine& engine, const Counters& total,
                                           PartitionBuffers& kept, Schema schema,
                                           std::shared_ptr<Residency> residency);

}  // namespace hmr::detail
