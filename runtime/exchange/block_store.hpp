// Storage in which a rank leaves shuffle blocks for other ranks to fetch, so that only handles are
// sent as messages. There is an implementation for shared memory and one for files.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.hpp"

namespace hmr::detail {

// Tells other ranks where to find a store. Each implementation defines what the words mean.
using BlockStoreId = std::array<std::uint64_t, 2>;

struct BlockHandle {
  BlockStoreId block_store{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

// A store takes no space until the first `put`. It throws hmr::Errors that name the rank.
class BlockStore {
 public:
  BlockStore() = default;
  BlockStore(const BlockStore&) = delete;
  BlockStore& operator=(const BlockStore&) = delete;
  // Blocks that have been fetched stay valid. The others are deleted.
  virtual ~BlockStore() = default;

  // Any thread may call it.
  virtual BlockHandle put(const Buffer& bytes) = 0;
  // Whether blocks can be fetched only after `seal`, which follows the last `put`.
  [[nodiscard]] virtual bool needs_seal() const { return false; }
  virtual void seal() {}
  // Returns blocks from the store of `sender`, which is of this kind and must still exist.
  [[nodiscard]] virtual std::vector<Buffer> fetch(int sender,
                                                  std::span<const BlockHandle> handles) const = 0;
};

}  // namespace hmr::detail
