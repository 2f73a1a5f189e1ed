#include "formats/nested/scalar_cast.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>

#include <hmr/runtime/support.hpp>

#include "base/fault.hpp"
#include "data/batch_layout.hpp"
#include "formats/binary_numbers.hpp"
#include "formats/fields.hpp"
#include "formats/value_readers.hpp"

namespace hmr::detail {
namespace {

using Type = ColumnarType;

double real_at(const std::byte* in, std::size_t bytes) {
  return bytes == sizeof(float) ? load_unaligned<float>(in) : load_unaligned<double>(in);
}

Int128 common_divisor(Int128 a, Int128 b) { return b == 0 ? a : common_divisor(b, a % b); }

std::pair<Int128, Int128> range_of(bool is_signed, std::size_t bytes) {
  if (bytes == sizeof(Int128)) return {-kMostWideUnits, kMostWideUnits};
  const Int128 values = Int128{1} << 8 * bytes;
  return is_signed ? std::pair(-values / 2, values / 2 - 1) : std::pair(Int128{0}, values - 1);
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
    case Type::kDuration: return "a time";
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
  least /= factor;
  most /= factor;
}

std::optional<ScalarCast> ScalarCast::between(const ColumnarType& from, const ScalarType& to) {
  const ColumnType column = to.column;
  const bool is_date = column.logical_type == LogicalType::kDate;
  const bool is_real = column.kind == ElementKind::kFloat;
  ScalarCast cast(from, to);
  if (from.kind > Type::kText || (is_real && column.element_bytes > sizeof(double)))
    return std::nullopt;
  if (from.kind == Type::kText || from.kind == Type::kNull) {
    cast.method_ = kThroughText;
    return cast;
  }
  const bool suits_date = from.kind == Type::kDate || from.kind == Type::kTimestamp;
  const bool suits_time = from.is_time() ? column.logical_type != LogicalType::kDecimal
                                         : from.kind != Type::kDecimal || to.period.num == 0;
  if ((from.kind == Type::kBool) != (column.kind == ElementKind::kBool) ||
      (is_date && !suits_date) || !suits_time)
    return std::nullopt;
  if (from.kind == Type::kBool || from.kind == Type::kFloat) {
    const bool is_kept =
        from.kind == Type::kBool || (is_real && from.bytes == column.element_bytes);
    cast.method_ = is_kept ? kKeep : is_real ? kToReal : kThroughText;
    cast.is_infallible_ = is_kept || (is_real && from.bytes < column.element_bytes);
    return cast;
  }
  const auto [divisor, least, most, factor] = cast.integers_ = IntegerCast(from, to);
  const auto [own_least, own_most] = range_of(from.kind != Type::kUnsigned, from.bytes);
  cast.is_infallible_ = !is_real && divisor == 1 && own_least >= least && own_most <= most;
  const bool is_kept = cast.is_infallible_ && factor == 1 && from.bytes == column.element_bytes;
  cast.method_ = is_real ? kToReal : is_kept ? kKeep : kScale;
  return cast;
}

Int128 ScalarCast::integer_at(const std::byte* in) const {
  if (from_.bytes == sizeof(Int128)) return load_unaligned<Int128>(in);
  return with_number_type(
      from_.kind == Type::kUnsigned ? ElementKind::kUnsigned : ElementKind::kSigned, from_.bytes,
      [&]<class T>(T /*zero*/) { return static_cast<Int128>(load_unaligned<T>(in)); });
}

bool ScalarCast::to_real(const std::byte* in, std::byte* out) const {
  const auto convert = [&]<class Real>(Real real) {
    bool fits = true;
    if (from_.kind == Type::kFloat) {
      const double wide = real_at(in, from_.bytes);
      fits = !std::isfinite(wide) || std::abs(wide) <= std::numeric_limits<Real>::max();
      real = fits ? static_cast<Real>(wide) : 0;
    } else if (const Int128 number = integer_at(in);
               integers_.divisor == 1 && from_.kind <= Type::kDecimal) {
      real = static_cast<Real>(number);
      fits = std::abs(real) < 0x1p127 && static_cast<Int128>(real) == number;
    } else {
      real = static_cast<Real>(static_cast<double>(number) * static_cast<double>(integers_.factor) /
                               static_cast<double>(integers_.divisor));
    }
    std::memcpy(out, &real, sizeof(real));
    return fits;
  };
  return to_.column.element_bytes == sizeof(float) ? convert(0.0F) : convert(0.0);
}

std::string ScalarCast::text_at(const ColumnarArray& array, std::size_t index) const {
  if (from_.kind == Type::kText) return std::string(array.texts[index]);
  const std::byte* in = array.numbers + index * from_.bytes;
  if (from_.kind != Type::kFloat) return decimal_text(integer_at(in), from_.scale);
  // The shortest text of a large float is another number: 123456792 would become 123456790.
  const double real = real_at(in, from_.bytes);
  if (real == std::trunc(real) && std::abs(real) < 0x1p127)
    return decimal_text(static_cast<Int128>(real), 0);
  return from_.bytes == sizeof(float) ? fmt::to_string(load_unaligned<float>(in))
                                      : fmt::to_string(load_unaligned<double>(in));
}

void ScalarCast::apply(ColumnarArray& array, std::span<const std::uint8_t> is_used) const {
  if (method_ == kKeep) return;
  const std::size_t width = to_.column.element_bytes;
  const Buffer converted(array.size * width);
  const auto convert_all = [&](const auto& convert) {
    for (std::size_t i = 0; i < array.size; ++i) {
      std::byte* const out = converted.data() + i * width;
      if (!is_used.empty() && is_used[i] == 0) {
        std::memset(out, 0, width);
      } else if (!convert(i, out)) {
        throw CastError{
            i, fmt::format("{} is not {}", in_quotes(text_at(array, i)), describe_type(to_))};
      }
    }
  };
  if (method_ == kThroughText) {
    const ScalarReader read = scalar_reader(to_);
    convert_all([&](std::size_t i, std::byte* out) {
      try {
        return read(text_at(array, i), out);
      } catch (const AmbiguousValue&) {
        return false;
      }
    });
  } else if (method_ == kToReal) {
    convert_all([&](std::size_t i, std::byte* out) {
      return to_real(array.numbers + i * from_.bytes, out);
    });
  } else {
    convert_all([&](std::size_t i, std::byte* out) {
      Int128 number = integer_at(array.numbers + i * from_.bytes);
      if (!integers_.apply(number)) return false;
      with_width(width, [&](auto bytes) { std::memcpy(out, &number, bytes); });
      return true;
    });
  }
  array.numbers = converted.data();
  array.owners.push_back(converted);
}

}  // namespace hmr::detail
