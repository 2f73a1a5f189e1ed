#pragma once

#include <cstddef>
#include <functional>

namespace hmr::detail {

// Calls `work` once with each index below `count`, on any of this rank's threads, and waits.
using ParallelFor =
    std::function<void(std::size_t count, const std::function<void(std::size_t)>& work)>;

inline void one_by_one(std::size_t count, const std::function<void(std::size_t)>& work) {
  for (std::size_t index = 0; index < count; ++index) work(index);
}

}  // namespace hmr::detail
