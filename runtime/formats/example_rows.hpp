// Batches of Example<T>, for code that does not know T.
#pragma once

#include <cstddef>

#include "data/batch.hpp"

namespace hmr::detail {

inline constexpr std::size_t kLabelColumn = 0;
inline constexpr std::size_t kIndexColumn = 1;
inline constexpr std::size_t kValueColumn = 2;

// Whether the records of a table are examples. Otherwise they are Span<T> rows.
inline bool holds_examples(Schema schema) { return schema.size > kValueColumn; }

// The schema of Span<T>, in which a dense table is read.
inline Schema number_row_schema(Schema schema) {
  return holds_examples(schema) ? Schema{schema.columns + kValueColumn, 1} : schema;
}

// Takes the first number of each Span<T> row for its label.
Batch dense_examples(Schema schema, const Batch& number_rows);

}  // namespace hmr::detail
