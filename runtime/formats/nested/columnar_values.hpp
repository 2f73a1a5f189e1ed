// Reads single values of a ColumnarArray, whose type is known only at run time.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include <hmr/abi/spelling.hpp>

#include "data/element_type.hpp"
#include "formats/binary_numbers.hpp"
#include "formats/nested/columnar.hpp"

namespace hmr::detail {

// Returns a boolean, an integer, the units of a decimal or the ticks of a time.
inline Int128 integer_at(const ColumnarType& type, const ColumnarArray& array, std::size_t index) {
  const std::byte* const in = array.numbers + index * type.bytes;
  if (type.bytes == sizeof(Int128)) return load_unaligned<Int128>(in);
  const bool is_unsigned = type.kind == ColumnarType::kUnsigned;
  return with_number_type(
      is_unsigned ? ElementKind::kUnsigned : ElementKind::kSigned, type.bytes,
      [&]<class T>(T /*zero*/) { return static_cast<Int128>(load_unaligned<T>(in)); });
}

// Returns the value of IEEE 754's binary16 with these bits.
float half_to_float(std::uint16_t bits);

inline double real_at(const ColumnarType& type, const ColumnarArray& array, std::size_t index) {
  const std::byte* const in = array.numbers + index * type.bytes;
  if (type.bytes == sizeof(double)) return load_unaligned<double>(in);
  return type.bytes == sizeof(float) ? load_unaligned<float>(in)
                                     : half_to_float(load_unaligned<std::uint16_t>(in));
}

// Returns any scalar as text. A float has the shortest text that reads back as that float. A
// duration is its count. A time outside the years 1 to 9999, or outside its day, has no text.
std::optional<std::string> text_at(const ColumnarType& type, const ColumnarArray& array,
                                   std::size_t index);

// Gives each of the array's values the text `text_of(index)`, which may read the former texts.
void set_texts(ColumnarArray& array, const std::function<std::string(std::size_t)>& text_of);

}  // namespace hmr::detail
