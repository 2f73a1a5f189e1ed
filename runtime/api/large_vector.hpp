// An allocator for arrays that are accessed at random, where TLB misses would dominate on ordinary
// pages.
#pragma once

#include <cstddef>
#include <vector>

#include <hmr/runtime/support.hpp>

namespace hmr::detail {

template <class T>
struct HugePages {
  using value_type = T;

  HugePages() = default;
  template <class Other>
  explicit HugePages(HugePages<Other> /*other*/) {}

  T* allocate(std::size_t count) {
    static_assert(alignof(T) <= 64);
    return static_cast<T*>(allocate_zeroed(count * sizeof(T)));
  }
  void deallocate(T* memory, std::size_t count) noexcept { free_zeroed(memory, count * sizeof(T)); }
  bool operator==(const HugePages&) const = default;
};

template <class T>
using LargeVector = std::vector<T, HugePages<T>>;

}  // namespace hmr::detail
