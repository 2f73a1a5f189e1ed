#include "exchange/memory_block_store.hpp"

#include <fmt/core.h>

#include <deque>
#include <map>
#include <mutex>

#include <hmr/runtime/error.hpp>

#include "base/arithmetic.hpp"
#include "exchange/segment.hpp"

namespace hmr::detail {
namespace {

class MemoryBlockStore final : public BlockStore {
 public:
  explicit MemoryBlockStore(int rank) : rank_(rank) {}

  BlockHandle put(const Buffer& bytes) override try {
    Shelf& shelf = take_shelf();
    shelf.segment.write_at(shelf.end, bytes.text());
    const BlockHandle receipt{shelf.segment.name(), shelf.end, bytes.size()};
    shelf.end += round_up(bytes.size(), Buffer::kAlignment);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(&shelf);
    return receipt;
  } catch (const Error& error) {
    throw Error(fmt::format("rank {} cannot use shared memory: {}", rank_, error.what()));
  }

  [[nodiscard]] std::vector<Buffer> fetch(int sender,
                                          std::span<const BlockHandle> receipts) const override
      try {
    std::map<BlockStoreId, Buffer> mapped;
    std::vector<Buffer> parcels;
    for (const auto& [name, offset, size, checksum] : receipts) {
      const auto [segment, is_new] = mapped.try_emplace(name);
      if (is_new) segment->second = Segment::map(name);
      parcels.push_back(size == 0 ? Buffer() : segment->second.slice(offset, size));
    }
    return parcels;
  } catch (const Error& error) {
    throw Error(
        fmt::format("rank {} cannot map the memory of rank {}: {}", rank_, sender, error.what()));
  }

 private:
  struct Shelf {
    Segment segment;
    std::uint64_t end = 0;
  };

  // The kernel lets one thread at a time write to a segment, so each writer takes its own.
  Shelf& take_shelf() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return shelves_.emplace_back();
    Shelf& shelf = *idle_.back();
    idle_.pop_back();
    return shelf;
  }

  int rank_;
  std::mutex mutex_;
  std::deque<Shelf> shelves_;
  std::vector<Shelf*> idle_;
};

}  // namespace

std::unique_ptr<BlockStore> make_memory_block_store(int rank) {
  return std::make_unique<MemoryBlockStore>(rank);
}

}  // namespace hmr::detail
