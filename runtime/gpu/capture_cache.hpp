#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <utility>

#include "gpu/memory_pool.hpp"

namespace hmr::detail {

// The captured vectors and strings that one GPU has been given lately, known by their content.
class CaptureCache {
 public:
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  static Key key_of(std::uint64_t type, std::string_view wire);

  // Null if it is not there.
  DeviceMemory find(Key key);
  void add(Key key, std::shared_ptr<Resident> copy);

 private:
  std::deque<std::pair<Key, std::shared_ptr<Resident>>> entries_;  // the latest used is the last
};

}  // namespace hmr::detail
