#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "data/batch.hpp"

namespace hmr::detail {

struct BucketSink {
  std::function<void(std::size_t bucket, const Batch&)> take;
  std::function<Buffer(std::size_t bucket, std::size_t bytes)> room{};  // as a BatchAllocator is
};

// Gives `sink` each non-empty bucket's rows, in their order. The rows of all batches are counted
// together.
void scatter(std::span<const Batch> batches, std::span<const std::uint32_t> bucket_of_row,
             std::size_t buckets, const BucketSink& sink);

}  // namespace hmr::detail
