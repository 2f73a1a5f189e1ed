// Storage in which a rank leaves shuffle blocks for other ranks to fetch, so that only handles are
// sent as messages. There is an implementation for shared memory and one for files.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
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
  // Follows the last `put` into a store in files, whose blocks cannot be fetched before.
  virtual void seal() {}
  // Returns blocks from the store of `sender`, which is of this kind and must still exist.
  [[nodiscard]] virtual std::vector<Buffer> fetch(int sender,
                                                  std::span<const BlockHandle> handles) const = 0;
};

// A block store in segments of shared memory. Receivers read the blocks in place.
std::unique_ptr<BlockStore> make_memory_block_store(int rank);

// A block store in one private file in `folder`, which all ranks must see. The blocks lie back to
// back, and the handles hold their checksums. The file gets its name when it is sealed, so a job
// that is killed earlier leaves nothing behind if the file system supports O_TMPFILE.
std::unique_ptr<BlockStore> make_file_block_store(int rank, std::string folder);

}  // namespace hmr::detail
