// Bytes that are read once, from first to last. Each step of decoding a file is a stream that
// reads from the one before it. One thread at a time may use a stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/buffer.hpp"
#include "io/input_file.hpp"

namespace hmr::detail {

class ByteStream {
 public:
  ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  // Reads up to `size` bytes, and returns their number, which is zero only at the end.
  std::size_t read(char* out, std::size_t size);
  // The next bytes, which stay unread. There are at least `size`, unless the stream ends sooner.
  std::string_view peek(std::size_t size);
  // Passes over bytes that `peek` has returned.
  void skip(std::size_t size) { peeked_.remove_prefix(size); }

  // A second stream that goes on from here, or null if this one's state cannot be copied.
  [[nodiscard]] virtual std::unique_ptr<ByteStream> copy() const { return nullptr; }

 protected:
  // As `read`, for the bytes that follow those which have been peeked at.
  virtual std::size_t produce(char* out, std::size_t size) = 0;
  [[nodiscard]] std::size_t peeked_bytes() const { return peeked_.size(); }

 private:
  Buffer buffer_;
  std::string_view peeked_;  // in `buffer_`
};

// The file's bytes from `offset` on. The file is opened by the first read.
std::unique_ptr<ByteStream> stream_of(const InputFile& file, std::uint64_t offset = 0);

}  // namespace hmr::detail
