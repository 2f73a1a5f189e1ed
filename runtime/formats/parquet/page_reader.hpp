// Cuts a column chunk into its pages, and decompresses them.
#pragma once

#include <cstdint>
#include <optional>

#include "base/buffer.hpp"
#include "formats/parquet/footer.hpp"

namespace hmr::detail::parquet_file {

// Thrown for a chunk with a rare codec or encoding, which only the plugin can decode.
struct NeedsPlugin {};

enum Encoding : std::uint8_t { kPlain = 0, kPlainDictionary = 2, kRunLength = 3, kDictionary = 8 };

struct RawPage {
  bool is_dictionary = false;
  std::uint32_t values = 0;  // with the nulls
  std::int64_t encoding = kPlain;
  Buffer body{};
  std::uint64_t decompressed_bytes = 0;
  std::optional<std::uint32_t> checksum{};
  std::int64_t codec = 0;
  // These are for the second version of a data page, whose levels are not compressed.
  bool is_version_2 = false;
  std::uint64_t repetition_bytes = 0;
  std::uint64_t definition_bytes = 0;

  [[nodiscard]] bool uses_dictionary() const {
    return encoding == kDictionary || encoding == kPlainDictionary;
  }
};

// The parts of a page. Each is followed by kSlack readable bytes.
struct PageContent {
  Buffer repetition{};
  Buffer definition{};
  Buffer values{};
};

class PageReader {
 public:
  // Reads the chunk. Throws NeedsPlugin for a rare codec.
  PageReader(const ReadableFile& file, const Column& leaf, const Chunk& chunk);

  // Returns the dictionary, or the next data page that has values. Throws NeedsPlugin for a rare
  // encoding.
  RawPage next();

 private:
  std::optional<RawPage> next_of_any_type();

  const Column& leaf_;
  std::int64_t codec_;
  Buffer rest_;
  bool has_dictionary_ = false;
};

PageContent decompress(const RawPage& page, int max_repetition_level, int max_definition_level);

// Decodes the `count` indices of a page that uses the dictionary, or has booleans in runs. Each
// must be less than `limit`.
void decode_indices(const RawPage& page, Buffer values, std::size_t count, std::size_t limit,
                    std::uint32_t* out);

}  // namespace hmr::detail::parquet_file
