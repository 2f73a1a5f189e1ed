// One GPU's memory, within a budget. Blocks are reused, since cudaMalloc and cudaFree stall every
// stream. Only the GPU's executor evicts, but any thread may release a block.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "gpu/driver.hpp"
#include "gpu/pinned_buffer.hpp"
#include "gpu/traffic.hpp"

namespace hmr::detail {

// The last owner must not release the memory while a stream may still use it.
using DeviceMemory = std::shared_ptr<std::byte>;

// Memory that stays on the GPU until the pool evicts it. `save` then runs, if the host has no copy.
class Resident {
 public:
  Resident(DeviceMemory memory, std::function<void()> save)
      : memory_(std::move(memory)), save_(std::move(save)) {}

  // Returns null after eviction, which cannot happen while the result is held.
  DeviceMemory use();
  [[nodiscard]] bool is_evicted() const;

 private:
  friend class MemoryPool;

  mutable std::mutex mutex_;
  DeviceMemory memory_;
  std::function<void()> save_;
  std::uint64_t last_use_ = 0;
};

class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  MemoryPool(Driver& driver, int gpu, std::size_t budget)
      : driver_(driver), gpu_(gpu), budget_(budget) {}
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  // Evicts the least recently used memory as needed, and throws DoesNotFit if that is not enough.
  DeviceMemory allocate(std::size_t bytes);
  // Returns an empty buffer unless the GPU has started and has room without evicting. Any thread
  // may call it while the GPU is its current device.
  Buffer allocate_for_network(std::size_t bytes);
  std::shared_ptr<Resident> make_resident(DeviceMemory memory, std::function<void()> save = {});
  // Copies to any host memory. Any thread may call it.
  void read(std::span<const HostRead> reads);

  [[nodiscard]] std::size_t budget() const { return budget_; }
  [[nodiscard]] int gpu() const { return gpu_; }
  Traffic take_traffic();

 private:
  // Returns a spare block or a new one, or null if there is no space.
  std::byte* take(std::size_t size);
  DeviceMemory owning(std::byte* block, std::size_t size);
  bool free_largest_spare();
  bool evict_one();
  void read_window(std::span<const HostRead> reads, std::size_t size);

  Driver& driver_;
  int gpu_;  // its ordinal
  std::size_t budget_;
  std::atomic<std::size_t> allocated_ = 0;  // including spare blocks
  std::vector<std::weak_ptr<Resident>> residents_;
  std::uint64_t evictions_ = 0;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  std::atomic<std::uint64_t> bytes_received_ = 0;

  std::mutex mutex_;
  std::multimap<std::size_t, std::byte*> spare_;
  std::list<PinnedBuffer> idle_windows_;
};

}  // namespace hmr::detail
