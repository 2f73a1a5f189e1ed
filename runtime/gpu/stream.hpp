#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "gpu/kernels/untyped_kernel.hpp"

namespace hmr::detail {

// A copy within one GPU. One kernel makes thousands of these in the time that a few calls of
// cudaMemcpyAsync take.
struct Segment {
  std::byte* to;
  const std::byte* from;  // null stands for the 64-bit words 0, step, 2 * step and so on
  std::uint64_t bytes;
  std::uint64_t shift = 0;  // if not zero, the bytes are words and this is added to each
  std::uint64_t step = 0;
};

// A part of a text, with its position in the whole.
struct TextPiece {
  const std::byte* from;
  std::uint64_t start;
  std::uint64_t lines_before;
  std::uint32_t bytes;
  char newline;
};

// A copy from device memory to the host.
struct HostRead {
  void* to;
  const void* from;
  std::size_t bytes;
};

struct BlockShape {
  unsigned threads;
  std::size_t shared_bytes;  // dynamic shared memory

  auto operator<=>(const BlockShape&) const = default;
};

// A queue of work on one GPU. Only `is_idle` and `wait` synchronize with it.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  virtual bool is_idle() = 0;
  virtual void wait() = 0;

  // Copies between any two kinds of memory. Pageable memory has been read when the call returns.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void copy_from_peer(void* to, const void* from, int peer, std::size_t bytes) = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;

  virtual unsigned multiprocessors() = 0;
  // The most dynamic shared memory that a block may have.
  virtual std::size_t shared_bytes() = 0;
  // How many such blocks of `kernel` the GPU runs at once.
  virtual unsigned resident_blocks(const void* kernel, BlockShape shape) = 0;
  virtual void launch(const void* kernel, unsigned blocks, BlockShape shape,
                      std::span<const void*> arguments) = 0;

  // These are the kernels that do not depend on the user's types.

  virtual void run(const UntypedKernel& kernel) = 0;
  virtual void add_to_each(std::uint64_t* words, std::uint64_t count, std::uint64_t term) = 0;

  // Both read their lists from pinned memory.
  virtual void copy_segments(std::span<const Segment> segments) = 0;
  // Copies the pieces into `text`, and writes where each line starts and where the last one ends.
  virtual void join_lines(std::span<const TextPiece> pieces, std::byte* text,
                          std::uint64_t* offsets) = 0;
};

}  // namespace hmr::detail
