#include "formats/parquet/plugin/arrow_casts.hpp"

#include <arrow/builder.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>

#include <cmath>
#include <numeric>

#include "formats/parquet/plugin/arrow_plugin.hpp"

namespace hmr::detail {
namespace {

__extension__ using Wide = __int128;

std::string text_at(const arrow::Array& array, std::int64_t row) {
  return checked(array.GetScalar(row))->ToString();
}

bool is_textual(arrow::Type::type id) {
  return arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id);
}

// Arrow also reads hexadecimal, and lets that wrap around.
void require_decimal_digits(const arrow::Array& from) {
  const ArrayPtr cast = checked(arrow::compute::Cast(from, arrow::large_binary()));
  const auto& texts = static_cast<const arrow::LargeBinaryArray&>(*cast);
  for (std::int64_t row = 0; row < texts.length(); ++row) {
    if (texts.IsValid(row) && texts.GetView(row).find_first_of("xX") != std::string_view::npos) {
      throw std::runtime_error("'" + texts.GetString(row) + "' is not a decimal integer");
    }
  }
}

// Arrow turns a number that is too large into infinity. A true infinity is spelt without digits.
template <class Floats>
void require_in_range(const arrow::Array& from, const arrow::Array& result) {
  if (from.type_id() == result.type_id()) return;
  const auto& numbers = static_cast<const Floats&>(result);
  for (std::int64_t row = 0; row < numbers.length(); ++row) {
    if (!std::isinf(numbers.Value(row)) || numbers.IsNull(row)) continue;
    const std::string text = text_at(from, row);
    if (text.find_first_of("0123456789") != std::string::npos) {
      throw std::runtime_error("the value " + text + " is too large");
    }
  }
}

TickPeriod period_of_unit(arrow::TimeUnit::type unit) {
  switch (unit) {
    case arrow::TimeUnit::SECOND: return {1, 1};
    case arrow::TimeUnit::MILLI: return {1, 1000};
    case arrow::TimeUnit::MICRO: return {1, 1'000'000};
    default: return {1, 1'000'000'000};
  }
}

}  // namespace

ArrayPtr cast_exactly(ArrayPtr from, const std::shared_ptr<arrow::DataType>& to) {
  using arrow::compute::Cast;
  if (const auto* coded = dynamic_cast<const arrow::DictionaryType*>(from->type().get())) {
    from = checked(Cast(*from, coded->value_type()));
  }
  const auto have = from->type_id();
  const auto want = to->id();
  const bool is_rounded = have == arrow::Type::TIMESTAMP
                              ? want == arrow::Type::DATE32
                              : arrow::is_floating(have) && arrow::is_decimal(want);
  const bool is_misread = (want == arrow::Type::BOOL && arrow::is_numeric(have)) ||
                          (want == arrow::Type::DATE32 && arrow::is_integer(have));
  // An integer is cast to a decimal only if its whole type fits.
  if (arrow::is_integer(have) && arrow::is_decimal(want)) {
    from = checked(Cast(*from, arrow::decimal128(20, 0)));
  }
  if (is_misread || !arrow::compute::CanCast(*from->type(), *to)) {
    throw std::runtime_error("its type is " + from->type()->ToString());
  }
  if (is_textual(have) && arrow::is_integer(want)) require_decimal_digits(*from);
  ArrayPtr result = checked(Cast(*from, to));
  if (want == arrow::Type::FLOAT) require_in_range<arrow::FloatArray>(*from, *result);
  if (want == arrow::Type::DOUBLE) require_in_range<arrow::DoubleArray>(*from, *result);
  // The result is cast back to compare it. A decimal goes through text, which gives the nearest
  // double.
  if (is_rounded &&
      !checked(Cast(*(arrow::is_decimal(want) ? checked(Cast(*result, arrow::utf8())) : result),
                    from->type()))
           ->Equals(from)) {
    throw std::runtime_error("its type is " + from->type()->ToString() +
                             ", and a value would be rounded");
  }
  return result;
}

TickPeriod period_of_type(const arrow::DataType& type) {
  constexpr std::int64_t kSecondsOfDay = 86'400;
  switch (type.id()) {
    case arrow::Type::DATE32: return {kSecondsOfDay, 1};
    case arrow::Type::DATE64: return period_of_unit(arrow::TimeUnit::MILLI);
    case arrow::Type::TIMESTAMP:
      return period_of_unit(static_cast<const arrow::TimestampType&>(type).unit());
    case arrow::Type::DURATION:
      return period_of_unit(static_cast<const arrow::DurationType&>(type).unit());
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
      return period_of_unit(static_cast<const arrow::TimeType&>(type).unit());
    default: return {};
  }
}

ArrayPtr count_ticks(const ArrayPtr& times, TickPeriod period, bool is_floating) {
  const TickPeriod own = period_of_type(*times->type());
  const std::int64_t common_num = std::gcd(own.num, period.num);
  const std::int64_t common_den = std::gcd(own.den, period.den);
  const Wide factor = Wide{own.num / common_num} * (period.den / common_den);
  const Wide divisor = Wide{period.num / common_num} * (own.den / common_den);
  ArrayPtr plain = cast_exactly(
      checked(times->View(times->type()->bit_width() == 32 ? arrow::int32() : arrow::int64())),
      arrow::int64());
  if (factor == divisor && !is_floating) return plain;

  const auto& counts = static_cast<const arrow::Int64Array&>(*plain);
  arrow::Int64Builder integers;
  arrow::DoubleBuilder doubles;
  for (std::int64_t row = 0; row < counts.length(); ++row) {
    const std::int64_t count = counts.IsValid(row) ? counts.Value(row) : 0;
    std::int64_t ticks = 0;
    if (is_floating) {
      check(doubles.Append(
          static_cast<double>(static_cast<long double>(count) * static_cast<long double>(factor) /
                              static_cast<long double>(divisor))));
    } else if (count % divisor != 0) {
      throw std::runtime_error("its type is " + times->type()->ToString() + ", and " +
                               text_at(*times, row) + " would be rounded: use a finer unit");
    } else if (__builtin_mul_overflow(count / divisor, factor, &ticks)) {
      throw std::runtime_error("its type is " + times->type()->ToString() + ", and " +
                               text_at(*times, row) + " does not fit: use a coarser unit");
    } else {
      check(integers.Append(ticks));
    }
  }
  return checked(is_floating ? doubles.Finish() : integers.Finish());
}

ArrayPtr exact_int96(const ArrayPtr& nanos, const ArrayPtr& micros) {
  const ArrayPtr fine_counts = checked(nanos->View(arrow::int64()));
  const ArrayPtr coarse_counts = checked(micros->View(arrow::int64()));
  const auto& fine = static_cast<const arrow::Int64Array&>(*fine_counts);
  const auto& coarse = static_cast<const arrow::Int64Array&>(*coarse_counts);
  bool overflows = false;
  bool has_nanos = false;
  for (std::int64_t row = 0; row < fine.length(); ++row) {
    if (fine.IsNull(row)) continue;
    const Wide rest = fine.Value(row) - Wide{coarse.Value(row)} * 1000;
    overflows |= rest < 0 || rest >= 1000;
    has_nanos |= static_cast<std::uint64_t>(rest) != 0;
  }
  if (overflows && has_nanos) {
    throw std::runtime_error(
        "its INT96 timestamps need nanoseconds, and also lie outside the years 1678 to 2261");
  }
  return overflows ? micros : nanos;
}

}  // namespace hmr::detail
