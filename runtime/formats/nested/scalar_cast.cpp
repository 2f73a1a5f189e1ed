#include "formats/nested/scalar_cast.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>

#include "base/fault.hpp"
#include "data/batch_layout.hpp"
#include "formats/binary_numbers.hpp"
#include "formats/fields.hpp"
#include "formats/nested/columnar_values.hpp"
#include "formats/value_readers.hpp"

namespace hmr::detail {
namespace {

using Type = ColumnarType;

Int128 common_divisor(Int128 a, Int128 b) { return b == 0 ? a : common_divisor(b, a % b); }

std::pair<Int128, Int128> range_of(bool is_signed, std::size_t bytes) {
  if (bytes == sizeof(Int128)) return {-kMostWideUnits, kMostWideUnits};
  const Int128 values = Int128{1} << 8 * bytes;
  return is_signed ? std::pair(-values / 2, values / 2 - 1) : std::pair(Int128{0}, values - 1);
}

// `power` is ten to the `scale`. A quotient is rounded once, so it is the nearest number if both
// its operands are exact. Otherwise the digits are parsed.
template <class Real>
Real nearest_to_decimal(Int128 units, int scale, Int128 power) {
  constexpr Int128 kExact = Int128{1} << std::numeric_limits<Real>::digits;
  if (units > -kExact && units < kExact && power < kExact) {
    return static_cast<Real>(static_cast<std::int64_t>(units)) /
           static_cast<Real>(static_cast<std::int64_t>(power));
  }
  std::array<char, 48> text{};
  const char* const end = fmt::format_to(text.data(), FMT_COMPILE("{}e-{}"), units, scale);
  Real real = 0;
  std::from_chars(text.data(), end, real);
  return real;
}

}  // namespace

std::string describe_type(const ColumnarType& type) {
  switch (type.kind) {
    case Type::kNull: return "null";
    case Type::kBool: return "a boolean";
    case Type::kSigned:
    case Type::kUnsigned: return "an integer";
    case Type::kFloat: return "a floating-point number";
    case Type::kDecimal: return "a decimal";
    case Type::kDate: return "a date";
    case Type::kTimestamp: return "a timestamp";
    case Type::kTimeOfDay: return "a time of day";
    case Type::kDuration: return "a duration";
    case Type::kText: return "text";
    case Type::kList: return "a list";
    case Type::kMap: return "a map";
    case Type::kStruct: return "a struct";
    default: return "of a type that HMR does not read";
  }
}

IntegerCast::IntegerCast(const ColumnarType& from, const ScalarType& to) {
  // Units are converted only if both sides have one. Otherwise a number is a count of ticks.
  const TickPeriod unit =
      to.column.logical_type == LogicalType::kDate ? TickPeriod{86'400, 1} : to.period;
  const bool has_units = from.is_time() && unit.num != 0;
  factor = has_units ? Int128{from.period.num} * unit.den : wide_power_of_ten(to.column.scale);
  divisor = has_units ? Int128{from.period.den} * unit.num : wide_power_of_ten(from.scale);
  const Int128 common = common_divisor(factor, divisor);
  factor /= common;
  divisor /= common;
  std::tie(least, most) = range_of(to.column.kind == ElementKind::kSigned, to.column.element_bytes);
  if (to.column.logical_type == LogicalType::kDate)
    std::tie(least, most) = std::pair(kFirstDay, kLastDay);
  least /= factor;
  most /= factor;
}

std::optional<ScalarCast> ScalarCast::between(const ColumnarType& from, const ScalarType& to) {
  const ColumnType column = to.column;
  const bool is_real = column.kind == ElementKind::kFloat;
  const auto cast_by = [&](Method method, bool is_infallible, IntegerCast integers = {}) {
    ScalarCast cast(from, to);
    cast.method_ = method;
    cast.is_infallible_ = is_infallible;
    cast.integers_ = integers;
    return std::optional(std::move(cast));
  };
  if (from.kind > Type::kText || (is_real && column.element_bytes > sizeof(double)))
    return std::nullopt;
  if (column.kind == ElementKind::kChar)
    return cast_by(from.kind == Type::kText ? kKeep : kToText, !from.is_time());
  if (from.kind == Type::kText || from.kind == Type::kNull) return cast_by(kFromText, false);
  if (column.kind == ElementKind::kBool)
    return from.kind == Type::kBool ? cast_by(kKeep, true) : std::nullopt;
  const bool has_date = from.kind == Type::kDate || from.kind == Type::kTimestamp;
  if ((column.logical_type == LogicalType::kDate && !has_date) ||
      (column.logical_type == LogicalType::kDecimal && from.is_time()))
    return std::nullopt;

  const bool has_same_width = from.bytes == column.element_bytes;
  if (from.kind == Type::kFloat && is_real)
    return cast_by(has_same_width ? kKeep : kToReal, from.bytes <= column.element_bytes);
  const IntegerCast integers(from, to);
  if (from.kind == Type::kFloat) return cast_by(kFromReal, false, integers);
  if (is_real) return cast_by(kToReal, from.kind == Type::kDecimal && from.scale != 0, integers);
  const auto [least, most] = range_of(from.kind != Type::kUnsigned, from.bytes);
  const bool all_fit = integers.divisor == 1 && least >= integers.least && most <= integers.most;
  return cast_by(all_fit && integers.factor == 1 && has_same_width ? kKeep : kScale, all_fit,
                 integers);
}

// A float keeps its exact value if the field has enough decimals for that. Otherwise it stands for
// the shortest decimal that reads back as it, so 0.1F has one decimal.
bool ScalarCast::from_real(const ColumnarArray& array, std::size_t index, Int128& units) const {
  const int scale = to_.column.scale;
  const auto [least, most] =
      range_of(to_.column.kind == ElementKind::kSigned, to_.column.element_bytes);
  // The units are real * 2^scale * 5^scale, which is whole exactly if real * 2^scale is.
  if (const double doubled = std::ldexp(real_at(from_, array, index), scale);
      doubled == std::trunc(doubled)) {
    if (std::abs(doubled) >= 0x1p127) return false;
    const Int128 fives = integers_.factor >> scale;
    units = static_cast<Int128>(doubled);
    if (units < least / fives || units > most / fives) return false;
    units *= fives;
    return true;
  }
  const std::optional<Int128> shortest = decimal_units<Int128>(
      without_exponent(text_at(from_, array, index).value_or("")), scale, '.');
  units = shortest.value_or(0);
  return shortest && units >= least && units <= most;
}

template <class Real>
bool ScalarCast::to_real(const ColumnarArray& array, std::size_t index, Real& real) const {
  if (from_.kind == Type::kFloat) {
    const double wide = real_at(from_, array, index);
    if (std::isfinite(wide) && std::abs(wide) > std::numeric_limits<Real>::max()) return false;
    real = static_cast<Real>(wide);
    return true;
  }
  const Int128 number = integer_at(from_, array, index);
  if (from_.is_time() && to_.period.num != 0) {
    real = static_cast<Real>(static_cast<long double>(number) *
                             static_cast<long double>(integers_.factor) /
                             static_cast<long double>(integers_.divisor));
    return true;
  }
  if (from_.scale != 0) {
    real = nearest_to_decimal<Real>(number, from_.scale, integers_.divisor);
    return true;
  }
  real = static_cast<Real>(number);
  return std::abs(real) < 0x1p127 && static_cast<Int128>(real) == number;
}

CastError ScalarCast::error_at(const ColumnarArray& array, std::size_t index) const {
  const std::optional<std::string> text = text_at(from_, array, index);
  std::string value = text ? *text : fmt::to_string(integer_at(from_, array, index));
  if (from_.kind == Type::kDuration) value += ' ' + describe_unit(from_.period);
  std::string wanted = describe_type(to_);
  if (to_.column.logical_type == LogicalType::kDate) wanted += " in the years 1 to 9999";
  if (from_.is_time() && to_.clock == Clock::kNone &&
      to_.column.logical_type == LogicalType::kNumber) {
    wanted = fmt::format("a whole number of {} that fits {}",
                         describe_unit(to_.period.num != 0 ? to_.period : from_.period), wanted);
  }
  return {index, fmt::format("{} is not {}", in_quotes(value), wanted)};
}

// `convert(index, out)` writes one value, or returns false.
template <class Convert>
void ScalarCast::convert_all(ColumnarArray& array, std::span<const std::uint8_t> is_used,
                             const Convert& convert) const {
  const std::size_t width = to_.column.element_bytes;
  const Buffer converted(array.size * width);
  for (std::size_t i = 0; i < array.size; ++i) {
    std::byte* const out = converted.data() + i * width;
    if (!is_used.empty() && is_used[i] == 0) {
      std::memset(out, 0, width);
    } else if (!convert(i, out)) {
      throw error_at(array, i);
    }
  }
  array.numbers = converted.data();
  array.owners.push_back(converted);
}

void ScalarCast::apply(ColumnarArray& array, std::span<const std::uint8_t> is_used) const {
  if (method_ == kToText) {
    set_texts(array, [&](std::size_t i) {
      if (!is_used.empty() && is_used[i] == 0) return std::string();
      std::optional<std::string> text = text_at(from_, array, i);
      if (text) return *std::move(text);
      throw CastError{i, fmt::format("{} of {} {} is out of range for text", describe_type(from_),
                                     integer_at(from_, array, i), describe_unit(from_.period))};
    });
  } else if (method_ == kFromText) {
    const ScalarReader read = scalar_reader(to_);
    convert_all(array, is_used, [&](std::size_t i, std::byte* out) {
      try {
        return read(array.texts[i], out);
      } catch (const AmbiguousValue&) {
        throw CastError{i,
                        in_quotes(array.texts[i]) + " is ambiguous: read it as text, and parse it"};
      }
    });
  } else if (method_ == kToReal) {
    const auto convert_to = [&]<class Real>(Real /*zero*/) {
      convert_all(array, is_used, [&](std::size_t i, std::byte* out) {
        return to_real(array, i, *reinterpret_cast<Real*>(out));
      });
    };
    to_.column.element_bytes == sizeof(float) ? convert_to(0.0F) : convert_to(0.0);
  } else if (method_ != kKeep) {
    convert_all(array, is_used, [&](std::size_t i, std::byte* out) {
      Int128 units = method_ == kScale ? integer_at(from_, array, i) : 0;
      if (!(method_ == kScale ? integers_.apply(units) : from_real(array, i, units))) return false;
      with_width(to_.column.element_bytes, [&](auto bytes) { std::memcpy(out, &units, bytes); });
      return true;
    });
  }
}

}  // namespace hmr::detail
