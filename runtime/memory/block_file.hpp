// Bytes on disk, as spills and checkpoints have them: with LZ4 if that makes them smaller, and with
// a checksum.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/buffer.hpp"
#include "io/file.hpp"

namespace hmr::detail {

struct Block {
  std::uint64_t offset = 0;
  std::uint64_t stored_bytes = 0;  // as many as `bytes` if they are not compressed
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;  // of what is stored
};

// Many threads may use it at once.
class BlockFile {
 public:
  explicit BlockFile(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  [[nodiscard]] const File& file() const { return *file_; }
  Block append(const Buffer& bytes);
  // Throws unless it finds what was written.
  [[nodiscard]] Buffer read(const Block& block) const;

 private:
  std::shared_ptr<const File> file_;
  std::atomic<std::uint64_t> end_ = 0;
  std::atomic<std::uint64_t> plain_blocks_ = 0;  // in a row
};

}  // namespace hmr::detail
