#pragma once

#include <bit>
#include <cstddef>
#include <span>
#include <utility>

#include "base/arithmetic.hpp"
#include "gpu/driver.hpp"

namespace hmr::detail {

// Page-locked host memory, which a GPU accesses by DMA. Pinning is slow, so the buffer starts empty
// and only grows.
class PinnedBuffer {
 public:
  explicit PinnedBuffer(Driver& driver) : driver_(driver) {}
  PinnedBuffer(const PinnedBuffer&) = delete;
  PinnedBuffer& operator=(const PinnedBuffer&) = delete;
  ~PinnedBuffer() { release(); }

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  // Returns the first `size` bytes. Growing loses the content, so no stream may be using it.
  std::span<std::byte> reserve(std::size_t size) {
    if (size > bytes_.size()) {
      release();
      const std::size_t capacity = round_up(size, divide_up(std::bit_floor(size), 8));
      bytes_ = {driver_.allocate_pinned(capacity), capacity};
    }
    return bytes_.first(size);
  }

 private:
  void release() noexcept {
    if (!bytes_.empty()) driver_.free_pinned(std::exchange(bytes_, {}).data());
  }

  Driver& driver_;
  std::span<std::byte> bytes_;
};

}  // namespace hmr::detail
