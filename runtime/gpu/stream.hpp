#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "gpu/kernels/untyped_kernel.hpp"

namespace hmr::detail {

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

  virtual void run(const UntypedKernel& kernel) = 0;
};

}  // namespace hmr::detail
