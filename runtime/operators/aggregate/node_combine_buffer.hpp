// Holds the pairs for other ranks while a map runs, so that they can be merged before they cross
// the network: within the rank, or on their way up a tree. Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "base/buffer.hpp"

namespace hmr::detail {

using BuffersByBucket = std::map<std::uint32_t, std::vector<Buffer>>;

class NodeCombineBuffer {
 public:
  explicit NodeCombineBuffer(std::uint64_t capacity) : free_bytes_(capacity) {}

  // Returns false if the batch does not fit and must be sent at once. The buffer is then closed.
  bool reserve(std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    const bool fits = bytes <= free_bytes_;
    free_bytes_ = fits ? free_bytes_ - bytes : 0;
    return fits;
  }
  void close() { reserve(UINT64_MAX); }

  void add(std::uint32_t bucket, Buffer batch) {
    const std::scoped_lock lock(mutex_);
    bytes_ += batch.size();
    batches_[bucket].push_back(std::move(batch));
  }

  // These two may be called once the map's tasks have ended.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] BuffersByBucket& batches() { return batches_; }

 private:
  std::mutex mutex_;
  std::uint64_t free_bytes_;
  std::uint64_t bytes_ = 0;
  BuffersByBucket batches_;
};

}  // namespace hmr::detail
