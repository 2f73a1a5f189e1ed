// Reads a file through all its layers, from first byte to last: compression, archives and the
// encoding of text. The first bytes of each layer show what it is.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/archive.hpp"
#include "io/byte_stream.hpp"

namespace hmr::detail {

// Whether the file is compressed, archived or not in UTF-8. Throws if HMR recognizes its format
// but cannot read it.
bool needs_decoding(const InputFile& file, const DecodeOptions& options);

// An archive holds any number of files, and anything else holds one.
class DecodingReader {
 public:
  DecodingReader(InputFile file, DecodeOptions options)
      : file_(std::move(file)), options_(std::move(options)) {}

  [[nodiscard]] const std::string& name() const { return file_.name; }
  // Goes to the next file, or to the first, and returns its name: "a.tar/b.txt" for one in an
  // archive. It returns nothing after the last.
  std::optional<std::string> next_file();
  // Reads from the current file, as ByteStream::read does.
  std::size_t read(char* out, std::size_t size) { return stream_ ? stream_->read(out, size) : 0; }

  // The next `size` bytes of the current file, or all that it has left.
  std::string read_text(std::size_t size);

  // A second reader that goes on from here. It is null unless the file is just compressed by gzip.
  [[nodiscard]] std::unique_ptr<DecodingReader> copy() const;

 private:
  struct OpenArchive {
    std::string name;
    int depth;  // the number of layers around its members
    std::unique_ptr<Archive> members;
  };

  void open(std::unique_ptr<ByteStream> stream, const std::string& name, int depth);

  InputFile file_;
  DecodeOptions options_;
  bool has_begun_ = false;
  std::vector<OpenArchive> archives_;  // each lies within the one before it
  std::unique_ptr<ByteStream> stream_;
};

// Up to `bytes` from the start of a regular file's text.
std::string decoded_head(const std::string& path, std::size_t bytes);

}  // namespace hmr::detail
