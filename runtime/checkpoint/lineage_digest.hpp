// Works out what datasets depend on, so that a checkpoint is used only by the job that made it.
#pragma once

#include "exec/engine.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

// Collective. Gives each cache that leads to `node` its origin, and returns that of `node`.
LineageDigest trace_origins(const NodePtr& node);

// Collective. The origin of a stored node by its records themselves, however they were made.
LineageDigest origin_of_content(Node& stored);

// It is a sum over the cells, so it does not matter how the rows are divided into batches.
std::uint64_t digest_of_rows(const Batch& batch, std::uint64_t first_row);

// What depends on both, in this order.
LineageDigest joined(LineageDigest first, const LineageDigest& second);

// Collective. That of rank 0's executable and arguments, since each host may have its own build.
LineageDigest origin_of_process(Channel& channel);

}  // namespace hmr::detail
