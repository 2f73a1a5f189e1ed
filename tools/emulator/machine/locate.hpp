// From an address in a kernel to the bytes behind it. Every access that a thread makes comes
// through here, and is checked for bounds, alignment and ownership.
#pragma once

#include "machine/block.hpp"

namespace hmr::emulator {

struct Request {
  Space space;
  Access access;
  Address address;
  std::size_t bytes;
  std::size_t alignment = bytes;
};

// Never null: it faults instead.
std::byte* locate(const Instruction* in, Thread& thread, const Request& request);

// Addresses in these three spaces have 32 bits. Each gives null if the range is out of bounds.
inline std::byte* bytes_within(std::span<std::byte> region, std::uint32_t at, std::size_t bytes) {
  return at + bytes <= region.size() ? region.data() + at : nullptr;
}

inline std::byte* shared_bytes(const Block& block, std::uint32_t address, std::size_t bytes) {
  const std::size_t segment = address >> kSharedSegmentBits;
  if (segment >= block.segments().size()) return nullptr;
  return bytes_within(block.segments()[segment], address % (1U << kSharedSegmentBits), bytes);
}

// The common case, for inlining into a handler. Null means only that it must call `locate`.
inline std::byte* try_locate(Thread& thread, Space space, Access access, Address address,
                             std::size_t bytes) {
  const auto narrow = static_cast<std::uint32_t>(address);
  Launch& launch = thread.block->launch();
  switch (space) {
    case Space::kShared: return shared_bytes(*thread.block, narrow, bytes);
    case Space::kLocal:
      return bytes_within({thread.local.data(), thread.local_bytes}, narrow, bytes);
    case Space::kParam:
      return access == Access::kRead ? bytes_within(launch.parameters, narrow, bytes) : nullptr;
    default: return launch.memory->try_storage(address, bytes, access, launch.reachable);
  }
}

}  // namespace hmr::emulator
