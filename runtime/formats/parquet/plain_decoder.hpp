// Turns the plain values of a Parquet column into those of a field. It has the conversions that
// most files need. A ScalarCast does the others, and words the error for a value that does not
// convert.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "data/ordinal.hpp"
#include "formats/fields.hpp"
#include "formats/nested/scalar_cast.hpp"
#include "formats/parquet/footer.hpp"

namespace hmr::detail::parquet_file {

// The values of a dictionary or of a page, in the field's type. There is room for one at least.
struct Values {
  std::size_t count = 0;
  Buffer bytes{};  // the values if they have a fixed width, and otherwise what `runs` point into
  std::vector<std::string_view> runs{};
};

// Thrown for a value that a PlainDecoder cannot convert, though a ScalarCast may.
struct NeedsCast {};

class PlainDecoder {
 public:
  // Empty if only a ScalarCast has this conversion.
  static std::optional<PlainDecoder> between(const Footer& footer, const Column& column,
                                             const Field& field);

  [[nodiscard]] bool is_of_booleans() const { return to_.kind == ElementKind::kBool; }

  // Converts `count` values. Throws NeedsCast.
  [[nodiscard]] Values apply(const Buffer& plain, std::size_t count) const;

  // Whether the type or the statistics show that all of a chunk's values convert.
  [[nodiscard]] bool is_safe_for(const Chunk& chunk) const;

  // For a field of numbers, the bounds of a chunk's values if they are known.
  [[nodiscard]] std::optional<OrdinalRange> bounds_of(const Chunk& chunk) const;

 private:
  PlainDecoder(const Column& column, ColumnType to) : column_(&column), to_(to) {}

  [[nodiscard]] std::size_t plain_bytes() const;
  [[nodiscard]] bool keeps_bytes() const;
  [[nodiscard]] Values read_texts(const Buffer& plain, std::size_t count) const;
  void convert_integers(const std::byte* from, std::size_t count, std::byte* to) const;
  [[nodiscard]] std::optional<Values> convert_bound(
      const std::optional<std::string_view>& bound) const;

  const Column* column_;
  ColumnType to_;
  IntegerCast integers_;
};

}  // namespace hmr::detail::parquet_file
