// The pairs for other ranks that a rank keeps back while the map runs, so that they can be merged
// before they leave: on the rank itself, or on their way up a tree.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "base/buffer.hpp"

namespace hmr::detail {

using BuffersByBucket = std::map<std::uint32_t, std::vector<Buffer>>;

// Any thread may call it.
class NodeCombineBuffer {
 public:
  explicit NodeCombineBuffer(std::uint64_t room) : room_(room) {}

  // False if a batch of this size must be sent at once, and from then on any other.
  bool claim(std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    const bool fits = bytes <= room_;
    room_ = fits ? room_ - bytes : 0;
    return fits;
  }
  void refuse_more() { claim(UINT64_MAX); }

  void add(std::uint32_t bucket, Buffer batch) {
    const std::scoped_lock lock(mutex_);
    bytes_ += batch.size();
    batches_[bucket].push_back(std::move(batch));
  }

  // Once the map's tasks have ended.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] BuffersByBucket& batches() { return batches_; }

 private:
  std::mutex mutex_;
  std::uint64_t room_;
  std::uint64_t bytes_ = 0;
  BuffersByBucket batches_;
};

}  // namespace hmr::detail
