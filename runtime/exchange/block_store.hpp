// Where a rank leaves parcels for their receivers to fetch, so that only receipts go as messages.
// Each kind of storage is one implementation, and the exchange knows none of their formats.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.hpp"

namespace hmr::detail {

// Tells other ranks where to look. Each kind of depot gives the words its own meaning.
using BlockStoreId = std::array<std::uint64_t, 2>;

struct BlockHandle {
  BlockStoreId block_store{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

// It takes no room until the first `put`. Failures are hmr::Errors that name the rank.
class BlockStore {
 public:
  BlockStore() = default;
  BlockStore(const BlockStore&) = delete;
  BlockStore& operator=(const BlockStore&) = delete;
  // What has been fetched stays valid, and the rest is gone.
  virtual ~BlockStore() = default;

  // Any thread may call it.
  virtual BlockHandle put(const Buffer& bytes) = 0;
  // Whether what was put can be fetched only after `seal`, which follows the last `put`.
  [[nodiscard]] virtual bool needs_seal() const { return false; }
  virtual void seal() {}
  // The parcels of one sender, whose depot is of this kind and still exists.
  [[nodiscard]] virtual std::vector<Buffer> fetch(int sender,
                                                  std::span<const BlockHandle> receipts) const = 0;
};

}  // namespace hmr::detail
