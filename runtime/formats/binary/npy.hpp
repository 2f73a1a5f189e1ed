// NumPy's .npy format, versions 1 to 3: arrays of numbers with one or two dimensions.
// read_table and read_examples read it through these functions.
#pragma once

#include <cstdint>

#include "base/arithmetic.hpp"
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
  // The first row that starts at `offset` or later, as if the file were stored by rows.
  [[nodiscard]] std::uint64_t row_from(std::uint64_t offset) const {
    return divide_up(offset - start, row_bytes());
  }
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

// Converts the rows to the number type of `schema`. It throws if an integer type cannot hold a
// value exactly, or if a value is outside a floating-point type's range.
Batch read_npy_rows(const InputFile& file, const NpyLayout& layout, std::uint64_t first_row,
                    std::uint64_t rows, Schema schema, Buffer& scratch);

}  // namespace hmr::detail
