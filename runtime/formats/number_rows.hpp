// Batches of Span<T>, for the formats that hold arrays of numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "data/batch.hpp"

namespace hmr::detail {

// A batch of rows of one width, whose numbers the caller then writes.
Batch make_number_rows(Schema schema, std::size_t rows, std::size_t width);

struct NumberBlock {
  const std::byte* numbers;
  ColumnType type;
  std::size_t width;
  bool by_column;
};

// Fills such a batch. It stops at a row with a number that does not fit, and returns that row.
std::size_t convert_numbers(const NumberBlock& block, const Batch& batch);

// The width of a batch's rows. Throws unless they all have the `known` one, if there is one yet.
std::uint64_t width_of_rows(const Batch& batch, std::optional<std::uint64_t>& known,
                            const char* action);

}  // namespace hmr::detail
