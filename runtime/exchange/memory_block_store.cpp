#include <fmt/core.h>

#include <deque>
#include <map>
#include <mutex>

#include <hmr/runtime/error.hpp>

#include "base/arithmetic.hpp"
#include "exchange/block_store.hpp"
#include "exchange/segment.hpp"

namespace hmr::detail {
namespace {

class MemoryBlockStore final : public BlockStore {
 public:
  explicit MemoryBlockStore(int rank) : rank_(rank) {}

  BlockHandle put(const Buffer& bytes) override try {
    OpenSegment& open = take_segment();
    open.segment.write_at(open.end, bytes.text());
    const BlockHandle handle{open.segment.name(), open.end, bytes.size()};
    open.end += round_up(bytes.size(), Buffer::kAlignment);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(&open);
    return handle;
  } catch (const Error& error) {
    throw Error(fmt::format("rank {} cannot use shared memory: {}", rank_, error.what()));
  }

  [[nodiscard]] std::vector<Buffer> fetch(int sender,
                                          std::span<const BlockHandle> handles) const override try {
    std::map<BlockStoreId, Buffer> mapped;
    std::vector<Buffer> blocks;
    for (const auto& [name, offset, size, checksum] : handles) {
      const auto [segment, is_new] = mapped.try_emplace(name);
      if (is_new) segment->second = Segment::map(name);
      blocks.push_back(size == 0 ? Buffer() : segment->second.slice(offset, size));
    }
    return blocks;
  } catch (const Error& error) {
    throw Error(
        fmt::format("rank {} cannot map the memory of rank {}: {}", rank_, sender, error.what()));
  }

 private:
  struct OpenSegment {
    Segment segment;
    std::uint64_t end = 0;
  };

  // The kernel lets one thread at a time write to a segment, so each writer takes its own.
  OpenSegment& take_segment() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return segments_.emplace_back();
    OpenSegment& open = *idle_.back();
    idle_.pop_back();
    return open;
  }

  int rank_;
  std::mutex mutex_;
  std::deque<OpenSegment> segments_;
  std::vector<OpenSegment*> idle_;
};

}  // namespace

std::unique_ptr<BlockStore> make_memory_block_store(int rank) {
  return std::make_unique<MemoryBlockStore>(rank);
}

}  // namespace hmr::detail
