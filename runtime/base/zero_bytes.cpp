#include "base/zero_bytes.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <new>

namespace hmr::detail {

// There is a mapping for each power of two that has been asked for.
const std::byte* zero_bytes(std::size_t size) {
  constexpr std::size_t kLeastBytes = std::size_t{16} << 20;
  static std::array<std::atomic<void*>, 64> mappings{};
  const std::size_t mapped_bytes = std::bit_ceil(std::max(size, kLeastBytes));
  std::atomic<void*>& mapping = mappings[std::countr_zero(mapped_bytes)];
  if (mapping.load() == nullptr) {
    void* const made = mmap(nullptr, mapped_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (made == MAP_FAILED) throw std::bad_alloc();
    void* none = nullptr;
    if (!mapping.compare_exchange_strong(none, made)) munmap(made, mapped_bytes);
  }
  return static_cast<const std::byte*>(mapping.load());
}

}  // namespace hmr::detail
