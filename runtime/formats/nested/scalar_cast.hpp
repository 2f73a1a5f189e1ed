// Casts the values of a Parquet or Arrow column to a field's scalar type or to text. No value may
// change, except that a fraction is rounded to the nearest float or double.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <hmr/abi/spelling.hpp>

#include "formats/nested/columnar.hpp"

namespace hmr::detail {

// Thrown for the value at `index` of an array. Its column adds the row and the path.
struct CastError {
  std::size_t index;
  std::string why;
};

// Names a type for messages, as in "a list".
std::string describe_type(const ColumnarType& type);

// The days that an hmr::Date can hold.
inline constexpr std::int32_t kFirstDay = CalendarDay{1, 1, 1}.days();
inline constexpr std::int32_t kLastDay = CalendarDay{9999, 12, 31}.days();

// Rescales an integer, a decimal or a time to a field's scale or unit, in which it must be whole
// and in range.
struct IntegerCast {
  IntegerCast() = default;
  IntegerCast(const ColumnarType& from, const ScalarType& to);

  // Returns false if the number does not fit.
  [[nodiscard, gnu::always_inline]] bool apply(Int128& number) const {
    if (divisor != 1) {
      if (number % divisor != 0) return false;
      number /= divisor;
    }
    if (number < least || number > most) return false;
    number *= factor;
    return true;
  }

  Int128 divisor = 1;
  Int128 least = 0;
  Int128 most = 0;
  Int128 factor = 1;
};

class ScalarCast {
 public:
  // Empty if no value of that type could be converted.
  static std::optional<ScalarCast> between(const ColumnarType& from, const ScalarType& to);

  // Whether every value of the source type can be cast.
  [[nodiscard]] bool is_infallible() const { return is_infallible_; }

  // Replaces the array's values. `is_used` says which of them count, and is empty if all do.
  void apply(ColumnarArray& array, std::span<const std::uint8_t> is_used) const;

 private:
  enum Method : std::uint8_t { kKeep, kScale, kFromReal, kToReal, kFromText, kToText };

  ScalarCast(ColumnarType from, const ScalarType& to) : from_(std::move(from)), to_(to) {}

  // Both return false if the value would change. `units` is an integer's or a decimal's.
  [[nodiscard]] bool from_real(const ColumnarArray& array, std::size_t index, Int128& units) const;
  template <class Real>
  [[nodiscard]] bool to_real(const ColumnarArray& array, std::size_t index, Real& real) const;
  template <class Convert>
  void convert_all(ColumnarArray& array, std::span<const std::uint8_t> is_used,
                   const Convert& convert) const;
  [[nodiscard]] CastError error_at(const ColumnarArray& array, std::size_t index) const;

  ColumnarType from_;
  ScalarType to_;
  Method method_ = kScale;
  bool is_infallible_ = false;
  IntegerCast integers_;
};

}  // namespace hmr::detail
