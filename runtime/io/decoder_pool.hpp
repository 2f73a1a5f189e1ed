// Decodes again those chunks of compressed files that were too many to keep. A decoder can only go
// forwards, and workers take a file's splits in ascending order, but each at its own time. So a
// decoder remembers its latest chunks, and a few decoders stay open: one for each pass over a file,
// such as the two of a CSV reader. Any thread may call the pool.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "base/buffer.hpp"
#include "io/decoding_reader.hpp"

namespace hmr::detail {

inline constexpr std::size_t kDecodedChunkBytes = std::size_t{256} << 10;

// Fills `chunk` with the next bytes of the reader's files, which follow each other with no gap.
void read_across_files(DecodingReader& reader, const Buffer& chunk);

class DecoderPool {
 public:
  // What the pool needs to know of a compressed file.
  struct EncodedFile {
    std::uint64_t id;
    std::uint64_t size;  // when it is decoded
    // The last chunk, up to the given one, at which a decoder can start. Chunk 0 is always one.
    std::function<std::uint64_t(std::uint64_t chunk)> start_for;
    std::function<std::unique_ptr<DecodingReader>(std::uint64_t start)> open_at;
  };

  // The pool holds about `bytes` of chunks, and has a decoder for each worker and a few more.
  DecoderPool(std::uint64_t bytes, int workers);

  // The most bytes of chunks that it will hold.
  [[nodiscard]] std::uint64_t capacity() const;

  // Passes the chunks from `first` up to `end` to `take`, in order. Returns how many others it has
  // had to decode on the way, and has not been able to keep.
  std::uint64_t read(const EncodedFile& file, std::uint64_t first, std::uint64_t end,
                     const std::function<void(std::uint64_t index, const Buffer& chunk)>& take);

 private:
  using ChunkKey = std::pair<std::uint64_t, std::uint64_t>;  // a file's id and a chunk of it

  struct Decoder {
    std::uint64_t file;
    std::uint64_t next;  // the chunk that it will decode
    std::unique_ptr<DecodingReader> reader{};
    std::deque<Buffer> latest{};  // the chunks just before `next`
    bool is_busy = false;
  };
  using Decoders = std::list<Decoder>;

  Buffer fetch(const EncodedFile& file, std::uint64_t index, std::unique_lock<std::mutex>& lock,
               std::uint64_t& wasted);
  void advance(const EncodedFile& file, Decoders::iterator decoder,
               std::unique_lock<std::mutex>& lock);
  void close_least_recent();

  std::size_t most_latest_;  // of one decoder
  std::size_t most_decoders_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Decoders decoders_;               // the one that was used last comes first
  std::multiset<ChunkKey> wanted_;  // the next chunk of each call of `read`
};

}  // namespace hmr::detail
