#include "formats/number_rows.hpp"

#include <cmath>
#include <limits>
#include <utility>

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

}  // namespace hmr::detail
