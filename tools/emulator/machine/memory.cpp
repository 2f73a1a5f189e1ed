#include "machine/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "base/hardware.hpp"

namespace hmr::emulator {
namespace {

// The range starts with a window for each of these spaces, whose addresses have 32 bits.
constexpr Space kWindows[] = {Space::kShared, Space::kLocal, Space::kParam};
constexpr std::size_t kWindowBytes = std::size_t{1} << 32;
constexpr std::size_t kHeapOffset = std::size(kWindows) * kWindowBytes;

// Allocations start this far into a page: as aligned as CUDA promises, and no more.
constexpr std::size_t kLeadBytes = 256;

void* map_untouched(std::size_t bytes, int protection) {
  void* start =
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : start;
}

}  // namespace

Memory::Memory(std::uint64_t seed) : random_(seed) {
  // Sanitizers and ulimit may leave less room than the first request.
  for (std::size_t size = std::size_t{256} << 30; size > kHeapOffset; size /= 2) {
    if (void* range = map_untouched(size + kPageBytes, PROT_NONE)) {
      base_ = round_up(address_of(range), kPageBytes);
      size_ = size;
      pages_ = static_cast<Page*>(
          map_untouched(size / kPageBytes * sizeof(Page), PROT_READ | PROT_WRITE));
      break;
    }
  }
  if (pages_ == nullptr) {
    fail(cudaErrorInitializationError, {"the emulator needs 16 GiB of address space (ulimit -v)"});
  }
  cursor_ = base_ + kHeapOffset;
}

std::span<Memory::Page> Memory::pages_of(Address address, std::size_t bytes) const {
  return {&page_of(address), &page_of(address + std::max<std::size_t>(bytes, 1) - 1) + 1};
}

Address Memory::find_vacancy(std::size_t bytes) {
  const auto extent = [](std::size_t size) {
    return round_up(kLeadBytes + size, kPageBytes) + kPageBytes;
  };
  for (Address at : {cursor_, base_ + kHeapOffset}) {
    for (auto next = live_.lower_bound(at); next != live_.end(); ++next) {
      if (at + extent(bytes) <= next->first) break;
      at = next->first - kLeadBytes + extent(next->second.size);
    }
    if (at + extent(bytes) > base_ + size_) continue;
    cursor_ = at + extent(bytes);
    return at + kLeadBytes;
  }
  fail(cudaErrorMemoryAllocation, {"the emulator has no addresses left for ", bytes, " bytes"});
}

Address Memory::allocate(int device, std::size_t size, Allocation::Kind kind) {
  const Address begin = find_vacancy(size);
  auto* storage = static_cast<std::byte*>(std::malloc(std::max<std::size_t>(size, 1)));
  if (storage == nullptr) fail(cudaErrorMemoryAllocation, {"the host lacks ", size, " bytes"});
  const Allocation allocation{begin, size, storage, static_cast<std::uint8_t>(device), kind};
  for (Page& page : pages_of(begin, size + kPageBytes)) page = {allocation, {}};
  live_[begin] = allocation;
  return begin;
}

void Memory::release(Address begin) {
  Allocation allocation = live_.extract(begin).mapped();
  std::free(allocation.storage);
  allocation.storage = nullptr;
  allocation.kind = Allocation::kFreed;
  for (Page& page : pages_of(begin, allocation.size + kPageBytes)) page = {allocation, {}};
}

void Memory::release_all_of(int device) {
  for (auto next = live_.begin(); next != live_.end();) {
    const Allocation allocation = (next++)->second;
    if (allocation.device == device) release(allocation.begin);
  }
}

bool Memory::pin(std::span<std::byte> bytes, Pinning how) {
  const Address begin = address_of(bytes.data());
  const bool covers_another =
      pinned_.lower_bound(begin) != pinned_.lower_bound(begin + bytes.size());
  if (covers_another || !pinned_at(begin).empty()) return false;
  pinned_[begin] = {bytes, how};
  return true;
}

bool Memory::unpin(const void* begin, Pinning how) {
  const auto found = pinned_.find(address_of(begin));
  if (found == pinned_.end() || found->second.how != how) return false;
  pinned_.erase(found);
  return true;
}

std::span<std::byte> Memory::pinned_at(Address address) const {
  const auto after = pinned_.upper_bound(address);
  if (after == pinned_.begin()) return {};
  const auto& [begin, pinned] = *std::prev(after);
  return address - begin < pinned.bytes.size() ? pinned.bytes : std::span<std::byte>();
}

const Allocation* Memory::find(Address address, std::size_t bytes) const {
  if (!is_device_address(address)) return nullptr;
  const Allocation& allocation = page_of(address).allocation;
  return allocation.storage != nullptr && allocation.holds(address, bytes) ? &allocation : nullptr;
}

// A page gets its garbage when it is first used, so a large and idle pool costs the host nothing.
std::byte* Memory::storage(Address address, std::size_t bytes) {
  const Allocation& allocation = page_of(address).allocation;
  for (Page& page : pages_of(address, bytes)) {
    if (page.open_to[0] != 0) continue;
    const Address start = base_ + (&page - pages_) * kPageBytes;
    const std::size_t first = std::max(start, allocation.begin) - allocation.begin;
    const std::size_t last = std::min(start + kPageBytes - allocation.begin, allocation.size);
    random_.fill_with_garbage({allocation.storage + first, allocation.storage + last});
    page.open_to[0] = only(allocation.device);
    page.open_to[1] = allocation.kind == Allocation::kConstant ? 0 : only(allocation.device);
  }
  return allocation.storage + (address - allocation.begin);
}

Address Memory::window(Space space) const {
  const Space* found = std::ranges::find(kWindows, space);
  return found == std::end(kWindows) ? 0 : base_ + (found - kWindows) * kWindowBytes;
}

Space Memory::space_of(Address generic) const {
  if (generic - base_ < kHeapOffset) return kWindows[(generic - base_) / kWindowBytes];
  const Allocation* allocation = find(generic, 1);
  const bool constant = allocation != nullptr && allocation->kind == Allocation::kConstant;
  return constant ? Space::kConst : Space::kGlobal;
}

std::string Memory::describe(Address address) const {
  if (address < 4096) return "a null pointer";
  if (const auto pinned = pinned_at(address); !pinned.empty()) {
    return join({"at offset ", address - address_of(pinned.data()), " of ", pinned.size(),
                 " bytes of pinned host memory"});
  }
  if (!is_device_address(address)) return "a host pointer, or a wild one";
  if (address - base_ < kHeapOffset) return "in shared, local or parameter memory";
  const Allocation& nearest = page_of(address).allocation;
  if (nearest.kind == Allocation::kNone) return "in no allocation";
  constexpr const char* kKinds[] = {"", "freed allocation", "allocation", "__device__ variable",
                                    "__constant__ variable"};
  return join({"at offset ", address - nearest.begin, " of the ", nearest.size, "-byte ",
               kKinds[nearest.kind], " on device ", nearest.device});
}

}  // namespace hmr::emulator
