// The blocks of a shuffle that wait in the memory of this rank's GPUs, by bucket. They reach the
// GPU that reads them by a peer copy, and are downloaded only if a CPU reads them. Any thread may
// add blocks, and different threads may read different buckets.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "gpu/download.hpp"
#include "gpu/gpu_executor.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {

class DeviceBlocks {
 public:
  struct Block {
    Order order;
    DeviceSlice slice;
    std::shared_ptr<SliceReader> reader;  // shared with the other blocks of its batch
  };

  // Blocks cannot be evicted, so they get only a part of each GPU's memory.
  DeviceBlocks(const std::deque<GpuExecutor>& gpus, std::size_t buckets)
      : by_bucket_(gpus.empty() ? 0 : buckets) {
    for (const GpuExecutor& gpu : gpus) free_bytes_.push_back(gpu.budget() / 4);
  }

  // Returns whether blocks of `batch` may stay on the GPU, and if so reserves the room.
  bool reserve(int gpu, const DeviceBatch& batch) {
    const std::scoped_lock lock(mutex_);
    if (batch.allocated > free_bytes_[gpu]) return false;
    free_bytes_[gpu] -= batch.allocated;
    return true;
  }

  void add(std::size_t bucket, Block block) {
    const std::scoped_lock lock(mutex_);
    by_bucket_[bucket].push_back(std::move(block));
    is_empty_ = false;
  }

  // The rest is for the phase that reads.
  [[nodiscard]] bool is_empty() const { return is_empty_; }
  [[nodiscard]] std::span<const Block> peek(std::size_t bucket) const {
    return is_empty_ ? std::span<const Block>() : by_bucket_[bucket];
  }
  std::vector<Block> take(std::size_t bucket) {
    return is_empty_ ? std::vector<Block>() : std::exchange(by_bucket_[bucket], {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::vector<Block>> by_bucket_;
  std::vector<std::size_t> free_bytes_;  // by GPU
  bool is_empty_ = true;
};

}  // namespace hmr::detail
