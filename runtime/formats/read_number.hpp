#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>

namespace hmr::detail {

inline constexpr std::string_view kUnicodeMinus = "\u2212";

// Reads all of `field` as std::from_chars does, but allows a leading + and the Unicode minus sign.
template <class T>
std::errc read_number(std::string_view field, bool decimal_comma, T& value) {
  std::string with_point;
  if (decimal_comma) {
    if (field.find('.') != std::string_view::npos) return std::errc::invalid_argument;
    with_point = field;
    std::ranges::replace(with_point, ',', '.');
    field = with_point;
  }
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  const auto [end, error] = std::from_chars(field.begin(), field.end(), value);
  if (end != field.end()) [[unlikely]] {
    const std::size_t minus = field.find(kUnicodeMinus);
    // A number has at most two: its own, and its exponent's.
    if (minus == std::string_view::npos || std::ranges::count(field, kUnicodeMinus[0]) > 2) {
      return std::errc::invalid_argument;
    }
    return read_number(std::string(field).replace(minus, kUnicodeMinus.size(), "-"), false, value);
  }
  if constexpr (std::is_same_v<T, float>) {
    // A double that is too small for a float is as good as zero, like any other rounding.
    double wide = 0;
    if (error == std::errc::result_out_of_range && read_number(field, false, wide) == std::errc{} &&
        std::abs(wide) < 1) {
      value = static_cast<float>(wide);
      return {};
    }
  }
  return error;
}

}  // namespace hmr::detail
