#pragma once

#include <cstdint>

#include <hmr/abi/batch.hpp>

namespace hmr::detail {

// Calls `visit(T())`, where T is the C++ type of a numeric element.
template <class Visit>
decltype(auto) with_number_type(ElementKind kind, std::uint8_t bytes, const Visit& visit) {
  const auto by_width = [&](auto one, auto two, auto four, auto eight) -> decltype(auto) {
    if (bytes == 1) return visit(one);
    if (bytes == 2) return visit(two);
    if (bytes == 4) return visit(four);
    return visit(eight);
  };
  if (kind == ElementKind::kFloat) {
    if (bytes == sizeof(float)) return visit(0.0F);
    if (bytes == sizeof(double)) return visit(0.0);
    return visit(0.0L);
  }
  if (kind == ElementKind::kSigned) {
    return by_width(std::int8_t(), std::int16_t(), std::int32_t(), std::int64_t());
  }
  return by_width(std::uint8_t(), std::uint16_t(), std::uint32_t(), std::uint64_t());
}

}  // namespace hmr::detail
