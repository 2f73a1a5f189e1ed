// gzip and zstd, by zlib and libzstd. They do not go through libarchive as the other formats do,
// because its gzip filter checks no CRC and takes a damaged member for the end of the file, and its
// zstd filter refuses what `zstd --long=31` writes.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "io/byte_stream.hpp"

namespace hmr::detail {

enum class Compression : std::uint8_t { kNone, kGzip, kZstd };

// Both read any number of members or frames, and throw if `name` is damaged or cut short.
std::unique_ptr<ByteStream> gzip_decoder(std::unique_ptr<ByteStream> input,
                                         const std::string& name);
std::unique_ptr<ByteStream> zstd_decoder(std::unique_ptr<ByteStream> input,
                                         const std::string& name);

// Decompresses frames whose content has exactly `size` bytes. Returns false if they are damaged.
bool decompress_zstd(std::string_view frames, void* out, std::size_t size);

// The checksum of gzip, which other formats use too.
std::uint32_t crc32_of(std::string_view bytes);

// One whole member or frame, with a checksum. Several of them in a row are a valid file.
Buffer compressed(Compression compression, std::string_view bytes);

// The compression that an output's name asks for. Throws for other compressions and archives.
Compression compression_of_output(const std::string& path);
// Returns ".gz", ".zst" or an empty string.
std::string_view suffix_of(Compression compression);
// Whether a name ends as those of compressed files and archives do.
bool has_compressed_suffix(const std::string& path);

}  // namespace hmr::detail
