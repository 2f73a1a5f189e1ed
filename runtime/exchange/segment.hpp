// Memory that this user's other processes on the host can map. It is a memfd, so it needs no space
// in /dev/shm and is freed however its last user ends. Other processes open it through the owner's
// entry in /proc.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.hpp"
#include "exchange/block_store.hpp"
#include "io/file.hpp"

namespace hmr::detail {

class Segment {
 public:
  Segment();

  [[nodiscard]] BlockStoreId name() const { return name_; }
  // Extends the segment. A lack of memory throws an hmr::Error here, whereas a store through a
  // mapping would raise SIGBUS.
  void write_at(std::uint64_t offset, std::string_view bytes) const;

  // Maps all that has been written so far, read-only. The buffer may outlive the segment.
  static Buffer map(BlockStoreId name);

 private:
  BlockStoreId name_;  // a random word; the owner's process and descriptor
  File file_;
  std::uint64_t most_bytes_;
};

}  // namespace hmr::detail
