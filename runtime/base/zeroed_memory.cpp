// Memory for aggregation tables, whose random probes would otherwise miss the TLB.
#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <new>

#include <hmr/runtime/support.hpp>

#include "base/arithmetic.hpp"
#include "base/buffer.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::align_val_t kAligned{Buffer::kAlignment};

bool wants_huge_pages(std::size_t bytes) { return bytes >= kHugePage / 2; }

}  // namespace

void* allocate_zeroed(std::size_t bytes) {
  if (!wants_huge_pages(bytes)) return std::memset(::operator new(bytes, kAligned), 0, bytes);

  // Only an aligned range gets huge pages, so map one more and trim both ends.
  const std::size_t size = round_up(bytes, kHugePage);
  void* mapped =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t head = (0 - reinterpret_cast<std::uintptr_t>(mapped)) % kHugePage;
  std::byte* aligned = static_cast<std::byte*>(mapped) + head;
  if (head != 0) munmap(mapped, head);
  munmap(aligned + size, kHugePage - head);
  madvise(aligned, size, MADV_HUGEPAGE);
  return aligned;
}

void free_zeroed(void* memory, std::size_t bytes) noexcept {
  if (wants_huge_pages(bytes)) {
    munmap(memory, round_up(bytes, kHugePage));
  } else {
    ::operator delete(memory, kAligned);
  }
}

}  // namespace hmr::detail
