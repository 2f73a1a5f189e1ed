#include "base/buffer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/check.hpp"

namespace hmr::detail {

Buffer::Buffer(std::size_t size) : size_(size) {
  if (size == 0) return;
  // The block is aligned by hand, since glibc's aligned allocations leave holes that it cannot
  // reuse.
  std::size_t space = size + kAlignment - 1;
  const auto block = std::make_shared_for_overwrite<std::byte[]>(space);
  void* start = block.get();
  bytes_ = {block, static_cast<std::byte*>(std::align(kAlignment, size, start, space))};
}

Buffer Buffer::copy_of(std::string_view bytes) {
  Buffer buffer(bytes.size());
  std::ranges::copy(bytes, buffer.chars());
  return buffer;
}

Buffer Buffer::on_host(std::shared_ptr<std::byte> memory, std::size_t size) {
  Buffer buffer;
  buffer.bytes_ = std::move(memory);
  buffer.size_ = size;
  return buffer;
}

Buffer Buffer::on_device(std::shared_ptr<std::byte> memory, std::size_t size) {
  Buffer buffer = on_host(std::move(memory), size);
  buffer.on_device_ = true;
  return buffer;
}

Buffer Buffer::slice(std::size_t offset, std::size_t size) const {
  check(offset <= size_ && size <= size_ - offset, "a slice lies within its buffer");
  Buffer part;
  part.bytes_ = {bytes_, data() + offset};
  part.size_ = size;
  part.on_device_ = on_device_;
  return part;
}

void Buffer::grow(std::size_t size, std::size_t kept) {
  if (size <= size_) return;
  const Buffer larger(std::max(size, size_ + size_ / 2));
  if (kept != 0) std::memcpy(larger.data(), data(), kept);
  *this = larger;
}

}  // namespace hmr::detail
