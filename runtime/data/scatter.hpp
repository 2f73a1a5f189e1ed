#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "data/batch.hpp"

namespace hmr::detail {

struct BucketSink {
  std::function<void(std::size_t bucket, const Batch&)> take;
  // A BatchAllocator for each bucket.
  std::function<Buffer(std::size_t bucket, std::size_t bytes)> allocate{};
};

// Partitions rows into buckets, and gives `sink` the rows of each non-empty bucket in their order.
// `bucket_of_row` covers the rows of all batches in turn.
void scatter(std::span<const Batch> batches, std::span<const std::uint32_t> bucket_of_row,
             std::size_t buckets, const BucketSink& sink);

}  // namespace hmr::detail
