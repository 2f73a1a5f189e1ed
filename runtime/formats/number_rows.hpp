#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "data/batch.hpp"

namespace hmr::detail {

// A batch of Span<T> rows of one width, whose numbers are still to be written.
inline Batch make_number_rows(Schema schema, std::size_t rows, std::size_t width) {
  const std::uint64_t row_bytes = width * schema.columns[0].element_bytes;
  Batch batch(schema, rows, std::array{rows * row_bytes}, false);
  for (std::size_t row = 0; row <= rows; ++row) batch.offsets(0)[row] = row * row_bytes;
  return batch;
}

struct NumberBlock {
  const std::byte* numbers;
  ColumnType type;
  std::size_t width;
  bool by_column;
};

// Fills such a batch. It stops at a row with a number that does not fit, and returns that row.
std::size_t convert_numbers(const NumberBlock& block, const Batch& batch);

// As in "does not fit a 32-bit float".
inline std::string describe_number(ColumnType type) {
  const char* kind = type.kind == ElementKind::kFloat    ? "float"
                     : type.kind == ElementKind::kSigned ? "integer"
                                                         : "unsigned integer";
  const int bits = 8 * type.element_bytes;
  return (bits == 8 ? "an " : "a ") + std::to_string(bits) + "-bit " + kind;
}

}  // namespace hmr::detail
