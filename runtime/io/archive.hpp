// tar, zip, xz, bzip2 and lz4, by libarchive. The library is loaded when the first such file is
// met: with the XML and Unicode libraries that it needs, it has over 30 MB, and linking it would
// double the work of starting every program.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/byte_stream.hpp"

namespace hmr::detail {

// Decompresses `format`, which is "xz", "lzma", "bzip2" or "lz4". This stream and the archives
// below throw if the file `name` is damaged or cut short.
std::unique_ptr<ByteStream> filter_decoder(std::string_view format,
                                           std::unique_ptr<ByteStream> input,
                                           const std::string& name);

// The files of an archive, one after the other.
class Archive {
 public:
  struct Member {
    std::string path;                      // within the archive
    std::unique_ptr<ByteStream> contents;  // valid until the next member is asked for
    bool is_link = false;
  };

  virtual ~Archive() = default;
  // It passes over folders, and returns nothing after the last file.
  virtual std::optional<Member> next() = 0;
};

std::unique_ptr<Archive> open_tar(std::unique_ptr<ByteStream> input, const std::string& name);
// Only the directory at its end tells reliably what a zip archive holds, so it must be a file.
std::unique_ptr<Archive> open_zip(const InputFile& file);

}  // namespace hmr::detail
