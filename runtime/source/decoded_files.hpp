// Turns what is compressed, archived or not in UTF-8 into plain files that can be read anywhere.
//
// One pass over a packed file checks it and finds its size. What that pass decodes stays in memory
// as far as the budget goes, and the rest is decoded again as it is read (see DecoderPool). For
// gzip the pass also keeps copies of the decoder's state, from which all workers can start at once.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "io/input_file.hpp"
#include "io/decoding_reader.hpp"
#include "memory/buffer_manager.hpp"

namespace hmr::detail {

// One serves all the files of a source on one rank. Many threads may call it at once.
class FileDecoder {
 public:
  // `packed_bytes` is the size of all the files that the ranks will unpack.
  FileDecoder(DecodeOptions options, BufferManager& buffer_manager, int workers,
           std::uint64_t packed_bytes);

  // The files that `file` holds, for `rank` alone. Throws if it is damaged or cut short.
  [[nodiscard]] std::vector<InputFile> unpack(const InputFile& file, int rank) const;

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

}  // namespace hmr::detail
