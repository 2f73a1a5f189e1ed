// NumPy's .npy format, versions 1 to 3: arrays of numbers with one or two dimensions.
#pragma once

#include <cstdint>

#include "data/batch.hpp"
#include "store/input_file.hpp"

namespace hmr::detail {

struct NpyLayout {
  std::uint64_t start = 0;  // of the data
  std::uint64_t rows = 0;
  std::uint64_t width = 0;
  ElementKind kind = ElementKind::kFloat;
  std::uint8_t element_bytes = 0;
  bool big_endian = false;
  bool by_column = false;

  [[nodiscard]] std::uint64_t row_bytes() const { return width * element_bytes; }
};

bool is_npy(const InputFile& file);
NpyLayout inspect_npy(const InputFile& file);

// Converts to the numbers of `schema`. One that an integer cannot hold exactly, or a float at all,
// is an error.
Batch read_npy_rows(const InputFile& file, const NpyLayout& layout, std::uint64_t first_row,
                    std::uint64_t rows, Schema schema, Buffer& scratch);

}  // namespace hmr::detail
