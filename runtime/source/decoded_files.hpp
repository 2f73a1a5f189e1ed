// Turns what is compressed, archived or not in UTF-8 into plain files that can be read at any
// offset.
//
// One pass over such a file checks it and finds its size. What that pass decodes stays in memory
// as far as the budget goes, and the rest is decoded again as it is read (see DecoderPool). For
// gzip the pass also keeps copies of the decoder's state, from which all workers can start at once.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "io/decoding_reader.hpp"
#include "io/input_file.hpp"
#include "memory/buffer_manager.hpp"

namespace hmr::detail {

// One decoder serves all the files of a source on one rank. Many threads may call it at once.
class FileDecoder {
 public:
  // `encoded_bytes` is the size of all the files that the ranks will decode.
  FileDecoder(DecodeOptions options, BufferManager& buffer_manager, int workers,
              std::uint64_t encoded_bytes);

  // Returns the files within `file`, which only `rank` can read. Throws if it is damaged.
  [[nodiscard]] std::vector<InputFile> decode(const InputFile& file, int rank) const;

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

}  // namespace hmr::detail
