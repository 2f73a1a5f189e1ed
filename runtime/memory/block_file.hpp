// The on-disk format of spills and checkpoints. Each block has a checksum, and is compressed with
// LZ4 if that makes it smaller.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/buffer.hpp"
#include "io/file.hpp"

namespace hmr::detail {

struct Block {
  std::uint64_t offset = 0;
  std::uint64_t stored_bytes = 0;  // equal to `bytes` if the block is not compressed
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;  // of the stored bytes
};

// Many threads may use it at once.
class BlockFile {
 public:
  explicit BlockFile(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  [[nodiscard]] const File& file() const { return *file_; }
  Block append(const Buffer& bytes);
  // Throws if the block is damaged.
  [[nodiscard]] Buffer read(const Block& block) const;

 private:
  std::shared_ptr<const File> file_;
  std::atomic<std::uint64_t> end_ = 0;
  std::atomic<std::uint64_t> plain_blocks_ = 0;  // how many blocks in a row were not compressed
};

}  // namespace hmr::detail
