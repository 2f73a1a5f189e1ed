#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <utility>

#include "gpu/memory_pool.hpp"

namespace hmr::detail {

// The captured vectors and strings that were recently uploaded to one GPU, by a hash of their
// content.
class CaptureCache {
 public:
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  static Key key_of(std::uint64_t type, std::string_view wire);

  // Returns null if the value is not on the GPU.
  DeviceMemory find(Key key);
  void add(Key key, std::shared_ptr<Resident> copy);

 private:
  std::deque<std::pair<Key, std::shared_ptr<Resident>>> entries_;  // the most recently used is last
};

}  // namespace hmr::detail
