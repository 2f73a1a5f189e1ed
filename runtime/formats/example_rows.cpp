#include "formats/example_rows.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace hmr::detail {

Batch dense_examples(Schema schema, const Batch& number_rows) {
  const std::size_t rows = number_rows.rows();
  const std::uint64_t label_bytes = schema.columns[kLabelColumn].element_bytes;
  const std::uint64_t value_bytes = rows == 0 ? 0 : number_rows.offsets(0)[1] - label_bytes;
  Batch examples(schema, rows, std::array<std::uint64_t, 3>{0, 0, rows * value_bytes}, false);
  const std::byte* number = number_rows.values(0);
  for (std::size_t row = 0; row < rows; ++row, number += label_bytes + value_bytes) {
    std::copy_n(number, label_bytes, examples.values(kLabelColumn) + row * label_bytes);
    std::copy_n(number + label_bytes, value_bytes,
                examples.values(kValueColumn) + row * value_bytes);
  }
  for (std::size_t row = 0; row <= rows; ++row) {
    examples.offsets(kIndexColumn)[row] = 0;
    examples.offsets(kValueColumn)[row] = row * value_bytes;
  }
  return examples;
}

}  // namespace hmr::detail
