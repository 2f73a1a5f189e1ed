// Digests everything that a dataset depends on, so that a checkpoint is used only by the
// computation that wrote it.
#pragma once

#include "exec/engine.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

// Collective. Records the digest of each cache in the lineage of `node`, and returns that of
// `node`.
LineageDigest digest_lineage(const NodePtr& node);

// Collective. Digests the records of a stored node, regardless of how they were computed.
LineageDigest digest_content(Node& stored);

// The digest is a sum over the cells, so it does not depend on how rows are divided into batches.
std::uint64_t digest_of_rows(const Batch& batch, std::uint64_t first_row);

// Combines two digests. The order matters.
LineageDigest joined(LineageDigest first, const LineageDigest& second);

// Collective. Digests the executable and arguments of rank 0, since each host may have its own
// build.
LineageDigest digest_process(Channel& channel);

}  // namespace hmr::detail
