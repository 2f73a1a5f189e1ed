// Gives every rank a copy of a stored dataset, or of a sample of it. Both calls are collective.
#pragma once

#include <cstdint>
#include <vector>

#include "exec/operator_context.hpp"

namespace hmr::detail {

// Returns all pieces in their order.
std::vector<Batch> broadcast_pieces(Engine& engine, const StoredBatches& data);

struct RowSample {
  Batch rows;
  std::vector<std::uint64_t> positions;  // of those rows in the dataset, ascending
};

// Returns enough rows, from all over `data`, to divide it evenly into `buckets`.
RowSample broadcast_sample(const OperatorContext& context, const StoredBatches& data,
                           std::size_t buckets);

}  // namespace hmr::detail
