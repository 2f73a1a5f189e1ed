// One GPU's memory, within a budget. Blocks are reused, since cudaMalloc and cudaFree stall every
// stream. Only the feeder allocates; any thread may let go of a block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "gpu/driver.hpp"

namespace hmr::detail {

// Its last owner must not let go while a stream may still use it.
using DeviceMemory = std::shared_ptr<std::byte>;

// A task cannot be run as it is, mostly for want of memory. A smaller one might be.
struct DoesNotFit : std::exception {};

// A copy of what the host also has, kept until the pool needs the room.
class Resident {
 public:
  explicit Resident(DeviceMemory memory) : memory_(std::move(memory)) {}

  // Null once it has been evicted, which cannot happen while the result is held.
  DeviceMemory use();
  [[nodiscard]] bool is_evicted() const;

 private:
  friend class MemoryPool;

  mutable std::mutex mutex_;
  DeviceMemory memory_;
  std::uint64_t last_use_ = 0;
};

class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  MemoryPool(Driver& driver, std::size_t budget) : driver_(driver), budget_(budget) {}
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  // Evicts what it must, the least recently used first, and throws DoesNotFit if that is no help.
  DeviceMemory allocate(std::size_t bytes);
  std::shared_ptr<Resident> make_resident(DeviceMemory memory);

  [[nodiscard]] std::size_t budget() const { return budget_; }
  std::uint64_t take_evictions() { return std::exchange(evictions_, 0); }

 private:
  std::byte* take_spare(std::size_t bytes);
  bool free_largest_spare();
  bool evict_one();

  Driver& driver_;
  std::size_t budget_;
  std::size_t allocated_ = 0;  // spare blocks too
  std::vector<std::weak_ptr<Resident>> residents_;
  std::uint64_t evictions_ = 0;

  std::mutex mutex_;
  std::multimap<std::size_t, std::byte*> spare_;
};

}  // namespace hmr::detail
