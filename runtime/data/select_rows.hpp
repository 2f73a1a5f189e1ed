// Moving rows between batches, knowing only the widths of their columns. Results have no tags.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "data/batch.hpp"

namespace hmr::detail {

struct RowRef {
  std::uint32_t batch;
  std::uint32_t row;

  auto operator<=>(const RowRef&) const = default;
};

Batch select_rows(Schema schema, std::span<const Batch> batches, std::span<const RowRef> rows);

Batch concatenate(Schema schema, std::span<const Batch> batches);

// Gives `sink` each non-empty bucket's rows, in their order.
void scatter(const Batch& batch, std::span<const std::uint32_t> bucket_of_row, std::size_t buckets,
             const std::function<void(std::size_t bucket, Batch)>& sink);

}  // namespace hmr::detail
