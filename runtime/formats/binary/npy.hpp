// NumPy's .npy format, versions 1 to 3: arrays of numbers with one or two dimensions.
#pragma once

#include <cstdint>

#include "data/batch.hpp"
#include "io/input_file.hpp"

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
  // Whether the file's rows are those of `schema` with no conversion but of the byte order.
  [[nodiscard]] bool has_rows_of(Schema schema) const {
    const ColumnType wanted = schema.columns[0];
    return wanted.kind == kind && wanted.element_bytes == element_bytes && !by_column;
  }
};

bool is_npy(const InputFile& file);
NpyLayout inspect_npy(const InputFile& file);

// Loads the rows' bytes in this machine's byte order, by row or by column as the file has them.
void load_npy_rows(const InputFile& file, const NpyLayout& layout, std::uint64_t first_row,
                   std::uint64_t rows, std::byte* out);

// Converts to the numbers of `schema`. One that an integer cannot hold exactly, or a float at all,
// is an error.
Batch read_npy_rows(const InputFile& file, const NpyLayout& layout, std::uint64_t first_row,
                    std::uint64_t rows, Schema schema, Buffer& scratch);

}  // namespace hmr::detail
