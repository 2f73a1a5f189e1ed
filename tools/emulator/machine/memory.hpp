// The one address space of all devices, and the host memory that is pinned for them.
//
// Device addresses lie in a range that the process reserves but cannot touch; the bytes are kept
// elsewhere. Each allocation has its own pages and a vacant one after them, so one table look-up
// checks an access, and an address is not handed out again until the whole range has been used.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "base/random.hpp"
#include "ptx/syntax.hpp"

namespace hmr::emulator {

using Address = std::uint64_t;
using DeviceSet = std::uint32_t;
enum class Access : std::uint8_t { kRead, kWrite };
enum class Pinning : std::uint8_t { kAllocated, kRegistered };

inline Address address_of(const void* pointer) { return std::bit_cast<Address>(pointer); }
constexpr DeviceSet only(int device) { return DeviceSet{1} << device; }

struct Allocation {
  enum Kind : std::uint8_t { kNone, kFreed, kHeap, kVariable, kConstant };
  Address begin;
  std::size_t size;
  std::byte* storage;
  std::uint8_t device;
  Kind kind;

  [[nodiscard]] bool holds(Address address, std::size_t bytes) const {
    return address - begin <= size && bytes <= size - (address - begin);
  }
};

class Memory {
 public:
  explicit Memory(std::uint64_t seed);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  Address allocate(int device, std::size_t size, Allocation::Kind kind);
  void release(Address begin);
  void release_all_of(int device);

  // Each returns whether it could.
  bool pin(std::span<std::byte> bytes, Pinning how);
  bool unpin(const void* begin, Pinning how);
  // The pinned range around an address, or an empty one.
  [[nodiscard]] std::span<std::byte> pinned_at(Address address) const;

  [[nodiscard]] bool is_device_address(Address address) const { return address - base_ < size_; }
  // The live allocation that holds the whole range, or null.
  [[nodiscard]] const Allocation* find(Address address, std::size_t bytes) const;
  // Where a range that `find` accepts is kept.
  std::byte* storage(Address address, std::size_t bytes);

  // The quick way for an aligned access. Null means only that the caller must ask `find`.
  [[nodiscard]] std::byte* try_storage(Address address, std::size_t bytes, Access access,
                                       DeviceSet reachable) const {
    if (!is_device_address(address)) return nullptr;
    const Page& page = page_of(address);
    const Allocation& allocation = page.allocation;
    const std::uint64_t offset = address - allocation.begin;
    const bool allowed = (page.open_to[static_cast<int>(access)] & reachable) != 0;
    if (!allowed || address < allocation.begin || offset + bytes > allocation.size) return nullptr;
    return allocation.storage + offset;
  }

  // A generic address is a shared, local or parameter address plus the start of that window.
  [[nodiscard]] Address window(Space space) const;
  [[nodiscard]] Space space_of(Address generic) const;

  // What is at an address, to finish a sentence like "0x10 is ...".
  [[nodiscard]] std::string describe(Address address) const;

 private:
  static constexpr std::size_t kPageBytes = std::size_t{1} << 20;

  struct Page {
    Allocation allocation;
    DeviceSet open_to[2];  // by Access; empty until the page has had its garbage
  };

  struct Pinned {
    std::span<std::byte> bytes;
    Pinning how;
  };

  [[nodiscard]] Page& page_of(Address address) const {
    return pages_[(address - base_) / kPageBytes];
  }
  [[nodiscard]] std::span<Page> pages_of(Address address, std::size_t bytes) const;
  Address find_vacancy(std::size_t bytes);

  Address base_ = 0;
  std::size_t size_ = 0;
  Page* pages_ = nullptr;
  Address cursor_ = 0;  // where the search for a vacancy starts
  std::map<Address, Allocation> live_;
  std::map<Address, Pinned> pinned_;
  Random random_;
};

}  // namespace hmr::emulator
