// The conversions between the columns of Parquet or Arrow and the types of fields.
#include "formats/nested/scalar_cast.hpp"

#include <gmock/gmock.h>

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <random>
#include <string>

#include <hmr/hmr.hpp>

#include "formats/nested/columnar_values.hpp"

namespace hmr::test {
namespace {

using detail::ColumnarType;
using detail::Int128;

// Returns nothing if the type or the value is refused.
template <class To, class From>
std::optional<To> cast_value(ColumnarType type, From value) {
  detail::ColumnarArray array{.size = 1, .numbers = reinterpret_cast<const std::byte*>(&value)};
  if constexpr (std::is_same_v<From, const char*>) array.texts = {value};
  type.bytes = sizeof(value);
  const auto cast = detail::ScalarCast::between(type, detail::value_type_of<To>().scalar);
  if (!cast) return std::nullopt;
  try {
    cast->apply(array, {});
  } catch (const detail::CastError&) {
    EXPECT_FALSE(cast->is_infallible());
    return std::nullopt;
  }
  if constexpr (std::is_same_v<To, std::string>) {
    return std::string(array.texts[0]);
  } else {
    return detail::load_unaligned<To>(array.numbers);
  }
}

TEST(ScalarCast, ADecimalBecomesTheNearestFloatOrDouble) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const auto bits = static_cast<Int128>(detail::Uint128{random()} << 64 | random());
    const Int128 units = bits >> (2 + random() % 125);
    const ColumnarType type{.kind = ColumnarType::kDecimal, .scale = 1 + round % 38};
    const std::string text = detail::decimal_text(units, type.scale);
    ASSERT_EQ(cast_value<float>(type, units), std::strtof(text.c_str(), nullptr)) << text;
    ASSERT_EQ(cast_value<double>(type, units), std::strtod(text.c_str(), nullptr)) << text;
  }
}

TEST(ScalarCast, AWholeNumberIsNeverRounded) {
  const ColumnarType integer{.kind = ColumnarType::kSigned};
  EXPECT_EQ(cast_value<double>(integer, 1L << 60), 0x1p60);
  EXPECT_EQ(cast_value<double>(integer, (1L << 53) + 1), std::nullopt);
  EXPECT_EQ(cast_value<float>({.kind = ColumnarType::kDecimal}, (1 << 24) + 1), std::nullopt);
}

TEST(ScalarCast, AFloatMustFitAnIntegerOrADecimal) {
  const ColumnarType real{.kind = ColumnarType::kFloat};
  EXPECT_EQ(cast_value<long>(real, -0x1p63), INT64_MIN);
  EXPECT_EQ(cast_value<Decimal<2>>(real, -19.99F), Decimal<2>::from_units(-1999));
  EXPECT_EQ(cast_value<Decimal<2>>(real, 1048576.25F), Decimal<2>::from_units(104857625));
  EXPECT_EQ(cast_value<Decimal<8>>(real, 1e-7), Decimal<8>::from_units(10));
  EXPECT_EQ(cast_value<std::chrono::sys_seconds>(real, 20240229.0),
            std::chrono::sys_seconds(std::chrono::seconds(20240229)));
  for (const double value : {0x1p63, 0.5, 1e300, 1e-300, HUGE_VAL, std::nan("")}) {
    EXPECT_EQ(cast_value<long>(real, value), std::nullopt) << value;
  }
  EXPECT_EQ(cast_value<Decimal<2>>(real, 0.125), std::nullopt);
  // Their units would wrap around in 64 bits.
  EXPECT_EQ(cast_value<Decimal<18>>(real, 9.25), std::nullopt);
  EXPECT_EQ(cast_value<Decimal<18>>(real, -9.25), std::nullopt);
}

TEST(ScalarCast, HalfFloatsHaveTheirValues) {
  EXPECT_EQ(detail::half_to_float(0x0001), 0x1p-24F);
  EXPECT_EQ(detail::half_to_float(0x03ff), 0x3ffp-24F);
  EXPECT_EQ(detail::half_to_float(0x0400), 0x1p-14F);
  EXPECT_EQ(detail::half_to_float(0xbe00), -1.5F);
  EXPECT_EQ(detail::half_to_float(0x7bff), 65504.0F);
  EXPECT_EQ(detail::half_to_float(0xfc00), -HUGE_VALF);
  EXPECT_TRUE(std::isnan(detail::half_to_float(0x7e00)));
}

TEST(ScalarCast, AnyValueBecomesText) {
  const auto text = [](ColumnarType::Kind kind, auto value, detail::TickPeriod period = {}) {
    return cast_value<std::string>({.kind = kind, .period = period}, value);
  };
  EXPECT_EQ(text(ColumnarType::kBool, true), "true");
  EXPECT_EQ(text(ColumnarType::kSigned, INT64_MIN), "-9223372036854775808");
  EXPECT_EQ(text(ColumnarType::kUnsigned, UINT64_MAX), "18446744073709551615");
  EXPECT_EQ(text(ColumnarType::kFloat, 0.1F), "0.1");
  EXPECT_EQ(text(ColumnarType::kDate, 19782, {86'400, 1}), "2024-02-29");
  EXPECT_EQ(text(ColumnarType::kTimestamp, -1L, {1, 1000}), "1969-12-31 23:59:59.999");
  EXPECT_EQ(text(ColumnarType::kTimeOfDay, 3'723'004, {1, 1000}), "01:02:03.004");
  EXPECT_EQ(text(ColumnarType::kTimeOfDay, 86'400'000, {1, 1000}), std::nullopt);
  EXPECT_EQ(text(ColumnarType::kDate, INT32_MAX, {86'400, 1}), std::nullopt);
  EXPECT_EQ(text(ColumnarType::kDuration, 90L, {1, 1}), "90");
}

TEST(ScalarCast, TextThatCouldMeanTwoValuesIsRefused) {
  const ColumnarType text{.kind = ColumnarType::kText};
  EXPECT_EQ(cast_value<double>(text, "1.500"), 1.5);
  EXPECT_EQ(cast_value<double>(text, "1,500"), std::nullopt);
  EXPECT_EQ(cast_value<long>(text, "1,500"), std::nullopt);
  EXPECT_EQ(cast_value<Decimal<3>>(text, "1,500"), std::nullopt);
  EXPECT_EQ(cast_value<Date>(text, "02/03/2024"), std::nullopt);
  EXPECT_EQ(cast_value<Date>(text, "01.02.2024"), std::nullopt);
  EXPECT_EQ(cast_value<Date>(text, "13.02.2024"), Date(2024, 2, 13));
}

}  // namespace
}  // namespace hmr::test
