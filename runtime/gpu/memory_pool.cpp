#include "gpu/memory_pool.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <string>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

// The largest pinned buffer of a thread that reads from a GPU. A buffer starts at a sixteenth of
// this.
constexpr std::size_t kReadWindowBytes = std::size_t{16} << 20;

std::atomic<std::uint64_t> uses = 0;

// There are eight sizes for each power of two, so similar tasks share blocks and waste at most an
// eighth.
std::size_t block_size(std::size_t bytes) {
  constexpr std::size_t kLeast = 256;  // cudaMalloc's alignment
  return round_up(std::max(bytes, kLeast), std::max(kLeast, std::bit_floor(bytes) / 8));
}

}  // namespace

DeviceMemory Resident::use() {
  const std::scoped_lock lock(mutex_);
  last_use_ = ++uses;
  return memory_;
}

bool Resident::is_evicted() const {
  const std::scoped_lock lock(mutex_);
  return memory_ == nullptr;
}

MemoryPool::~MemoryPool() {
  for (const auto& [size, block] : spare_) driver_.free(block);
}

DeviceMemory MemoryPool::allocate(std::size_t bytes) {
  if (bytes > budget_) throw DoesNotFit();
  const std::size_t size = block_size(bytes);
  std::byte* block = take(size);
  for (; block == nullptr; block = take(size)) {
    if (!free_largest_spare() && !evict_one()) throw DoesNotFit();
  }
  return owning(block, size);
}

Buffer MemoryPool::allocate_for_network(std::size_t bytes) {
  if (allocated_ == 0 || driver_.has_faulted()) return {};
  const std::size_t size = block_size(bytes);
  std::byte* block = nullptr;
  try {
    block = take(size);
  } catch (const GpuError&) {
    return {};  // the frame must still arrive, and the GPU's own tasks report the fault
  }
  if (block == nullptr) return {};
  bytes_received_ += bytes;
  return Buffer::on_device(owning(block, size), bytes);
}

DeviceMemory MemoryPool::owning(std::byte* block, std::size_t size) {
  return {block, [pool = shared_from_this(), size](std::byte* unused) {
            const std::scoped_lock lock(pool->mutex_);
            pool->spare_.emplace(size, unused);
          }};
}

std::shared_ptr<Resident> MemoryPool::make_resident(DeviceMemory memory,
                                                    std::function<void()> save) {
  if (residents_.size() == residents_.capacity()) {
    std::erase_if(residents_, [](const auto& resident) { return resident.expired(); });
  }
  auto resident = std::make_shared<Resident>(std::move(memory), std::move(save));
  resident->use();
  residents_.push_back(resident);
  return resident;
}

// CUDA would stage a copy to pageable memory in the same way, but wait for each one.
void MemoryPool::read(std::span<const HostRead> reads) {
  std::vector<HostRead> pieces;
  std::size_t size = 0;
  for (const auto& [to, from, bytes] : reads) {
    for (std::size_t at = 0; at < bytes;) {
      const std::size_t count = std::min(bytes - at, kReadWindowBytes - size);
      pieces.push_back(
          {static_cast<std::byte*>(to) + at, static_cast<const std::byte*>(from) + at, count});
      at += count;
      size += count;
      if (size == kReadWindowBytes) read_window(std::exchange(pieces, {}), std::exchange(size, 0));
    }
  }
  if (size != 0) read_window(pieces, size);
}

void MemoryPool::read_window(std::span<const HostRead> reads, std::size_t size) {
  if (driver_.has_faulted()) {
    throw GpuError("the records that lay only on GPU " + std::to_string(gpu_) +
                   " are lost, since a kernel of this process has faulted");
  }
  std::list<PinnedBuffer> window;
  std::unique_lock lock(mutex_);
  if (idle_windows_.empty()) idle_windows_.emplace_back(driver_);
  window.splice(window.end(), idle_windows_, idle_windows_.begin());
  lock.unlock();

  std::vector<HostRead> staged;
  std::byte* next =
      window.front().reserve(std::max(std::bit_ceil(size), kReadWindowBytes / 16)).data();
  for (const HostRead& each : reads) {
    staged.push_back({std::exchange(next, next + each.bytes), each.from, each.bytes});
  }
  driver_.read(gpu_, staged);
  for (std::size_t i = 0; i < reads.size(); ++i)
    std::memcpy(reads[i].to, staged[i].to, reads[i].bytes);
  bytes_read_ += size;
  lock.lock();
  idle_windows_.splice(idle_windows_.begin(), window);
}

Traffic MemoryPool::take_traffic() {
  return {.device_to_host_bytes = bytes_read_.exchange(0),
          .network_to_device_bytes = bytes_received_.exchange(0),
          .evictions = std::exchange(evictions_, 0)};
}

std::byte* MemoryPool::take(std::size_t size) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto spare = spare_.extract(size)) return spare.mapped();
  }
  // The driver may refuse too, if another process has taken what the budget counted on.
  std::byte* const block = (allocated_ += size) <= budget_ ? driver_.allocate(size) : nullptr;
  if (block == nullptr) allocated_ -= size;
  return block;
}

bool MemoryPool::free_largest_spare() {
  std::unique_lock lock(mutex_);
  if (spare_.empty()) return false;
  const auto largest = spare_.extract(std::prev(spare_.end()));
  lock.unlock();
  driver_.free(largest.mapped());
  allocated_ -= largest.key();
  return true;
}

bool MemoryPool::evict_one() {
  std::shared_ptr<Resident> oldest;
  std::uint64_t oldest_use = UINT64_MAX;
  for (const auto& each : residents_) {
    const std::shared_ptr<Resident> resident = each.lock();
    if (!resident) continue;
    const std::scoped_lock lock(resident->mutex_);
    if (resident->memory_.use_count() == 1 && resident->last_use_ < oldest_use) {
      oldest = resident;
      oldest_use = resident->last_use_;
    }
  }
  if (!oldest) return false;
  if (oldest->save_) oldest->save_();
  const std::scoped_lock lock(oldest->mutex_);
  oldest->memory_.reset();
  ++evictions_;
  return true;
}

}  // namespace hmr::detail
