#include "memory/slab.hpp"

#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>

#include <hmr/runtime/support.hpp>

#include "base/arithmetic.hpp"

namespace hmr::detail {

std::shared_ptr<std::byte> ChunkPool::take() {
  std::unique_lock lock(mutex_);
  if (spare_.empty()) spare_.push_back(static_cast<std::byte*>(allocate_zeroed(kChunkBytes)));
  std::byte* const chunk = spare_.back();
  spare_.pop_back();
  ++in_use_;
  lock.unlock();
  return {chunk, [pool = shared_from_this()](std::byte* used) { pool->give_back(used); }};
}

void ChunkPool::give_back(std::byte* chunk) {
  constexpr std::size_t kFewChunks = 4;
  std::unique_lock lock(mutex_);
  spare_.push_back(chunk);
  const std::size_t most = --in_use_ + kFewChunks;
  lock.unlock();
  keep_at_most(most * kChunkBytes);
}

void ChunkPool::keep_at_most(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  for (; spare_.size() > bytes / kChunkBytes; spare_.pop_back())
    free_zeroed(spare_.back(), kChunkBytes);
}

Buffer Slab::allocate(std::size_t size) {
  constexpr std::size_t kChunkBytes = ChunkPool::kChunkBytes;
  constexpr std::size_t kFewBytes = kChunkBytes / 4;  // a small job does not gain from huge pages
  const std::size_t padded = round_up(size, Buffer::kAlignment);
  const std::scoped_lock lock(mutex_);
  OpenChunk& open = open_chunks_[std::this_thread::get_id()];
  open.seen_bytes += padded;
  if (open.seen_bytes <= kFewBytes || padded > kFewBytes || padded == 0) return {};
  std::shared_ptr<std::byte> chunk = open.chunk.lock();
  if (!chunk || open.used_bytes + padded > kChunkBytes) {
    chunk = pool_->take();
    chunks_[chunk.get() + kChunkBytes] = open.chunk = chunk;
    open.used_bytes = 0;
  }
  return Buffer::on_host(
      {chunk, chunk.get() + std::exchange(open.used_bytes, open.used_bytes + padded)}, size);
}

bool Slab::holds(const std::byte* place) {
  const std::scoped_lock lock(mutex_);
  const auto chunk = chunks_.upper_bound(place);
  return chunk != chunks_.end() && !chunk->second.expired() &&
         std::less_equal()(chunk->first - ChunkPool::kChunkBytes, place);
}

Buffer Slab::copy_in(const Buffer& bytes) {
  Buffer copy = holds(bytes.data()) ? Buffer() : allocate(bytes.size());
  if (copy.size() == 0) return bytes;
  std::memcpy(copy.data(), bytes.data(), bytes.size());
  return copy;
}

// glibc raises its thresholds to the largest block that it has unmapped. Unlike mallopt, this
// leaves a program's own choices alone.
void keep_freed_memory() {
  void* volatile block = std::malloc(std::size_t{8} << 20);
  std::free(block);
}

}  // namespace hmr::detail
