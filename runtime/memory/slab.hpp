// A bump allocator on huge pages, for many buffers with about the same lifetime. With ordinary
// pages, a third of a large sort's time would go to page faults.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/buffer.hpp"

namespace hmr::detail {

// Keeps freed chunks for the next slab, since the operating system takes as long to zero a chunk as
// a task takes to fill it. It keeps at most a few more than are in use. Any thread may call it.
class ChunkPool : public std::enable_shared_from_this<ChunkPool> {
 public:
  static constexpr std::size_t kChunkBytes = std::size_t{8} << 20;

  ChunkPool() = default;
  ChunkPool(const ChunkPool&) = delete;
  ChunkPool& operator=(const ChunkPool&) = delete;
  ~ChunkPool() { keep_at_most(0); }

  std::shared_ptr<std::byte> take();
  void keep_at_most(std::uint64_t bytes);

 private:
  void give_back(std::byte* chunk);

  std::mutex mutex_;
  std::vector<std::byte*> spare_;
  std::size_t in_use_ = 0;
};

// A slab's buffers may outlive it. Any thread may call it.
class Slab {
 public:
  explicit Slab(std::shared_ptr<ChunkPool> pool) : pool_(std::move(pool)) {}

  // Returns an empty buffer if the heap suits this size better.
  Buffer allocate(std::size_t size);
  // Returns the same bytes in the slab. They are copied unless they are there already.
  Buffer copy_in(const Buffer& bytes);

 private:
  struct OpenChunk {
    std::weak_ptr<std::byte> chunk;  // its buffers own it
    std::size_t used_bytes = 0;
    std::size_t seen_bytes = 0;
  };

  bool holds(const std::byte* place);

  std::shared_ptr<ChunkPool> pool_;
  std::mutex mutex_;
  // One for each thread, or two would fault on the same page.
  std::map<std::thread::id, OpenChunk> open_chunks_;
  std::map<const std::byte*, std::weak_ptr<std::byte>> chunks_;  // by their end addresses
};

// Makes malloc keep freed blocks of a few megabytes for the next task, and not unmap them.
void keep_freed_memory();

}  // namespace hmr::detail
