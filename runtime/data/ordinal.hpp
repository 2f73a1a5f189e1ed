// An ordinal is a signed word that is ordered as the number that it stands for. Filters compare
// ordinals, so that one routine serves all types of number.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include <hmr/abi/batch.hpp>

namespace hmr::detail {

// Both zeros have one ordinal. All NaNs have the greatest.
template <class Number>
std::int64_t ordinal_of(Number number) {
  if constexpr (std::is_floating_point_v<Number>) {
    const auto bits = std::bit_cast<std::int64_t>(static_cast<double>(number));
    return std::isnan(number) ? INT64_MAX : bits < 0 ? INT64_MIN - bits : bits;
  } else if constexpr (std::is_same_v<Number, std::uint64_t>) {
    return static_cast<std::int64_t>(number) ^ INT64_MIN;
  } else {
    return number;
  }
}

// Whether each row of the column is one number that has an ordinal.
inline bool has_ordinals(ColumnType type) {
  return type.elements == 1 && type.element_bytes <= 8 && type.kind != ElementKind::kOpaque &&
         type.kind != ElementKind::kChar;
}

// Calls `visit(T())` with the type of the numbers of such a column.
template <class Visit>
void with_ordinal_type(ColumnType type, const Visit& visit) {
  const bool is_signed = type.kind == ElementKind::kSigned;
  if (type.kind == ElementKind::kFloat) return type.element_bytes == 4 ? visit(0.0F) : visit(0.0);
  switch (type.element_bytes) {
    case 1: return is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
    case 2: return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
    case 4: return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
    default: return is_signed ? visit(std::int64_t{}) : visit(std::uint64_t{});
  }
}

// The ordinals from `least` to `most`. The default has none.
struct OrdinalRange {
  std::int64_t least = INT64_MAX;
  std::int64_t most = INT64_MIN;

  [[nodiscard]] bool is_empty() const { return least > most; }
  // The number of ordinals less one, if there are any.
  [[nodiscard]] std::uint64_t extent() const { return offset_of(most); }
  [[nodiscard]] std::uint64_t offset_of(std::int64_t ordinal) const {
    return static_cast<std::uint64_t>(ordinal) - static_cast<std::uint64_t>(least);
  }
  [[nodiscard]] OrdinalRange within(OrdinalRange other) const {
    return {least > other.least ? least : other.least, most < other.most ? most : other.most};
  }
  void cover(OrdinalRange other) {
    least = other.least < least ? other.least : least;
    most = other.most > most ? other.most : most;
  }
};

}  // namespace hmr::detail
