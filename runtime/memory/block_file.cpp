#include "memory/block_file.hpp"

#include <fmt/format.h>
#include <lz4.h>

#include <hmr/runtime/error.hpp>

#include "base/checksum.hpp"

namespace hmr::detail {
namespace {

// Returns the input unless compression saves a third. Below that, a fast disk is quicker without
// it.
Buffer compressed(const Buffer& bytes) {
  constexpr int kAcceleration = 8;  // at the default, a fast disk would wait for LZ4
  if (bytes.size() == 0 || bytes.size() > LZ4_MAX_INPUT_SIZE) return bytes;
  const Buffer packed(bytes.size() / 3 * 2);
  const int size = LZ4_compress_fast(bytes.chars(), packed.chars(), static_cast<int>(bytes.size()),
                                     static_cast<int>(packed.size()), kAcceleration);
  return size > 0 ? packed.slice(0, size) : bytes;
}

}  // namespace

Block BlockFile::append(const Buffer& bytes) {
  constexpr std::uint64_t kBlocksPerTry = 16;  // incompressible data is tried only so often
  const bool tries = plain_blocks_++ % kBlocksPerTry == 0;
  const Buffer stored = tries ? compressed(bytes) : bytes;
  if (stored.size() != bytes.size()) plain_blocks_ = 0;
  const std::uint64_t offset = end_.fetch_add(stored.size());
  file_->write_at(offset, stored.text());
  return {offset, stored.size(), bytes.size(), checksum_of(stored.text())};
}

Buffer BlockFile::read(const Block& block) const {
  constexpr std::uint64_t kLargeBytes = std::uint64_t{64} << 20;
  if (block.stored_bytes > kLargeBytes && block.stored_bytes > file_->size()) {
    throw Error(file_->name() + " is cut short");
  }
  Buffer stored(block.stored_bytes);
  file_->read_at(block.offset, stored.data(), stored.size());
  if (checksum_of(stored.text()) == block.checksum) {
    if (block.stored_bytes == block.bytes) return stored;
    if (block.stored_bytes < block.bytes && block.bytes <= LZ4_MAX_INPUT_SIZE) {
      Buffer bytes(block.bytes);
      const int size = static_cast<int>(bytes.size());
      if (LZ4_decompress_safe(stored.chars(), bytes.chars(), static_cast<int>(stored.size()),
                              size) == size)
        return bytes;
    }
  }
  throw Error(fmt::format("{} is damaged: the {} bytes from {} on are not what was written",
                          file_->name(), block.stored_bytes, block.offset));
}

}  // namespace hmr::detail
