#include "formats/number_rows.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/fault.hpp"
#include "data/element_type.hpp"

namespace hmr::detail {
namespace {

template <class To, class From>
bool fits(From value) {
  if constexpr (std::is_floating_point_v<To>) {
    return std::isfinite(static_cast<To>(value)) || !std::isfinite(static_cast<double>(value));
  } else if constexpr (std::is_floating_point_v<From>) {
    const From limit = std::ldexp(From(1), std::numeric_limits<To>::digits);
    return value == std::trunc(value) && value < limit &&
           value >= (std::is_signed_v<To> ? -limit : 0);
  } else {
    return std::in_range<To>(value);
  }
}

}  // namespace

Batch make_number_rows(Schema schema, std::size_t rows, std::size_t width) {
  const std::uint64_t row_bytes = width * schema.columns[0].element_bytes;
  Batch batch(schema, rows, std::array{rows * row_bytes}, false);
  for (std::size_t row = 0; row <= rows; ++row) batch.offsets(0)[row] = row * row_bytes;
  return batch;
}

std::size_t convert_numbers(const NumberBlock& block, const Batch& batch) {
  const std::size_t rows = batch.rows();
  const auto convert = [&]<class From, class To>(From /*from*/, To /*to*/) {
    const auto* in = reinterpret_cast<const From*>(block.numbers);
    auto* out = reinterpret_cast<To*>(batch.values(0));
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < block.width; ++column) {
        const From value = in[block.by_column ? column * rows + row : row * block.width + column];
        if (!fits<To>(value)) return row;
        *out++ = static_cast<To>(value);
      }
    }
    return rows;
  };
  const ColumnType wanted = batch.schema().columns[0];
  return with_number_type(block.type.kind, block.type.element_bytes, [&](auto from) {
    return with_number_type(wanted.kind, wanted.element_bytes,
                            [&](auto to) { return convert(from, to); });
  });
}

std::uint64_t width_of_rows(const Batch& batch, std::optional<std::uint64_t>& known,
                            const char* action) {
  const ColumnType type = batch.schema().columns[0];
  if (!type.is_variable()) return known.emplace(type.elements);
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    const std::uint64_t width =
        (batch.offsets(0)[row + 1] - batch.offsets(0)[row]) / type.element_bytes;
    if (known.value_or(width) != width) {
      throw Error(
          fmt::format("{}: all rows must be as wide, but one has {} numbers and a later one {}",
                      action, known.value_or(0), width));
    }
    known = width;
  }
  return known.value_or(0);
}

}  // namespace hmr::detail
