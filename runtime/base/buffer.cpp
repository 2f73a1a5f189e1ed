#include "base/buffer.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "base/check.hpp"

namespace hmr::detail {

Buffer::Buffer(std::size_t size) : size_(size) {
  if (size == 0) return;
  constexpr std::align_val_t kAligned{kAlignment};
  bytes_.reset(static_cast<std::byte*>(::operator new(size, kAligned)),
               [](std::byte* bytes) { ::operator delete(bytes, kAligned); });
}

Buffer Buffer::copy_of(std::string_view bytes) {
  Buffer buffer(bytes.size());
  std::ranges::copy(bytes, buffer.chars());
  return buffer;
}

Buffer Buffer::slice(std::size_t offset, std::size_t size) const {
  check(offset <= size_ && size <= size_ - offset, "a slice lies within its buffer");
  Buffer part;
  part.bytes_ = {bytes_, data() + offset};
  part.size_ = size;
  return part;
}

void Buffer::grow(std::size_t size, std::size_t kept) {
  if (size <= size_) return;
  const Buffer larger(std::max(size, size_ + size_ / 2));
  if (kept != 0) std::memcpy(larger.data(), data(), kept);
  *this = larger;
}

}  // namespace hmr::detail
