#pragma once

#include <memory>

#include <hmr/runtime/mail.hpp>

#include "source/stored_batches.hpp"

namespace hmr::detail {

// An action that computes a dataset. Unlike local_rows, it leaves the pieces where they are stored,
// which may be on disk.
std::shared_ptr<const StoredBatches> stored_records(const Engine& engine, const NodePtr& node,
                                                    const Call& call);

}  // namespace hmr::detail
