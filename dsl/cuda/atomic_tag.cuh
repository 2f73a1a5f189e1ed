// Atomic access to the tag of a hash table's slot, with acquire and release ordering.
//
// These are the instructions of cuda::atomic_ref. Its header is avoided because nvcc would spend
// about two seconds on it for every source file.
#pragma once

#include <cstdint>

namespace hmr::detail {

// The threads that share the table.
enum class TableScope : std::uint8_t { kBlock, kDevice };

template <TableScope Scope>
class AtomicTag {
 public:
  __device__ explicit AtomicTag(std::uint64_t& tag) : tag_(&tag) {}

  __device__ std::uint64_t load_acquire() const {
    std::uint64_t value;
    if constexpr (Scope == TableScope::kBlock) {
      asm volatile("ld.acquire.cta.b64 %0, [%1];" : "=l"(value) : "l"(tag_) : "memory");
    } else {
      asm volatile("ld.acquire.gpu.b64 %0, [%1];" : "=l"(value) : "l"(tag_) : "memory");
    }
    return value;
  }

  __device__ void store_release(std::uint64_t value) const {
    if constexpr (Scope == TableScope::kBlock) {
      asm volatile("st.release.cta.b64 [%0], %1;" : : "l"(tag_), "l"(value) : "memory");
    } else {
      asm volatile("st.release.gpu.b64 [%0], %1;" : : "l"(tag_), "l"(value) : "memory");
    }
  }

  // If the tag is not `expected`, that is set to the tag and the result is false.
  __device__ bool compare_exchange_acquire(std::uint64_t& expected, std::uint64_t desired) const {
    const std::uint64_t wanted = expected;
    if constexpr (Scope == TableScope::kBlock) {
      asm volatile("atom.cas.acquire.cta.b64 %0, [%1], %2, %3;"
                   : "=l"(expected)
                   : "l"(tag_), "l"(wanted), "l"(desired)
                   : "memory");
    } else {
      asm volatile("atom.cas.acquire.gpu.b64 %0, [%1], %2, %3;"
                   : "=l"(expected)
                   : "l"(tag_), "l"(wanted), "l"(desired)
                   : "memory");
    }
    return expected == wanted;
  }

 private:
  std::uint64_t* tag_;
};

}  // namespace hmr::detail
