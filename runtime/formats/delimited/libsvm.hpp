// LIBSVM's text format: on each line a label, then `index:value` for each feature that is not zero.
#pragma once

#include <cstdint>

#include "formats/delimited/text_table.hpp"

namespace hmr::detail {

struct LibsvmLayout {
  TextLayout text;
  std::uint64_t width = 0;  // always: its rows may be of any width
};

// Whether one of the first lines starts as `label index:value` does.
bool is_libsvm(const InputFile& file);

// The lines that start from `begin` up to `end`, as a batch of Example<T>. A malformed one is an
// error that names its place.
TableRows read_libsvm_rows(const InputFile& file, const LibsvmLayout& layout, std::uint64_t begin,
                           std::uint64_t end, Schema schema, Buffer& scratch);

}  // namespace hmr::detail
