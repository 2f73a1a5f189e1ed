// Decimal, Date and Random.
#include <gmock/gmock.h>

#include <chrono>
#include <random>
#include <sstream>

#include <hmr/core/date.hpp>
#include <hmr/core/decimal.hpp>
#include <hmr/core/parse.hpp>
#include <hmr/core/random.hpp>
#include <hmr/core/wide_decimal.hpp>

#include "support/scratch.hpp"

namespace hmr::test {
namespace {

using Cents = Decimal<2>;

template <class T>
std::string printed(T value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

TEST(Decimal, ArithmeticIsExactAndRoundsHalvesAwayFromZero) {
  const Cents tenth = Cents::from_units(10);
  EXPECT_EQ(tenth + tenth * 2, Cents::from_units(30));
  EXPECT_EQ(printed(Cents::from_units(-5) * (1 - tenth)), "-0.0450");
  EXPECT_EQ(printed(tenth + Decimal<3>::from_units(1)), "0.101");
  EXPECT_EQ(printed(Decimal<3>::from_units(-45).rounded<2>()), "-0.05");
  EXPECT_EQ(printed(Decimal<3>::from_units(44).rounded<2>()), "0.04");
  EXPECT_EQ(printed(Cents(2) / -3), "-0.67");
  EXPECT_EQ(printed(Decimal<0>(INT64_MIN)), "-9223372036854775808");
  EXPECT_LT(tenth, 1);
}

TEST(Decimal, WhatDoesNotFitIsAnError) {
  const Cents most = Cents::from_units(INT64_MAX);
  EXPECT_THAT(error_of([&] { return most + Cents::from_units(1); }),
              testing::HasSubstr("overflowed"));
  EXPECT_THAT(error_of([&] { return most * 2; }), testing::HasSubstr("overflowed"));
  EXPECT_THAT(error_of([&] { return Decimal<0>(UINT64_MAX); }), testing::HasSubstr("overflowed"));
  EXPECT_THAT(error_of([&] { return most / 0; }), testing::HasSubstr("by zero"));
}

TEST(WideDecimal, HoldsWhatADecimalCannot) {
  const Decimal<2> most = Decimal<2>::from_units(INT64_MAX);
  const WideDecimal<2> twice = WideDecimal<2>(most) + most;
  EXPECT_EQ(printed(twice), "184467440737095516.14");
  EXPECT_EQ(printed(-twice * Decimal<1>::from_units(15)), "-276701161105643274.210");
  EXPECT_EQ(printed(twice / -4), "-46116860184273879.04");
  EXPECT_EQ(printed(twice.rounded<1>()), "184467440737095516.1");
  EXPECT_EQ(Decimal<2>(twice - most), most);
  EXPECT_TRUE(twice > most && -twice < 0 && twice == twice.rounded<5>());
  EXPECT_EQ(parse<WideDecimal<2>>("184467440737095516.14"), twice);
  EXPECT_THAT(error_of([&] { return Decimal<2>(twice); }), testing::HasSubstr("overflowed"));
}

TEST(WideDecimal, ItsLimitIs38Digits) {
  const std::string nines(38, '9');
  const WideDecimal<0> most = parse<WideDecimal<0>>(nines).value_or(0);
  EXPECT_EQ(printed(most), nines);
  EXPECT_FALSE(parse<WideDecimal<0>>(nines + "9"));
  EXPECT_FALSE(parse<WideDecimal<1>>(nines));
  EXPECT_THAT(error_of([&] { return most + 1; }), testing::HasSubstr("38 digits"));
  EXPECT_THAT(error_of([&] { return most + most; }), testing::HasSubstr("38 digits"));
  EXPECT_THAT(error_of([&] { return -most - most; }), testing::HasSubstr("38 digits"));
  EXPECT_THAT(error_of([&] { return most * most; }), testing::HasSubstr("38 digits"));
  EXPECT_THAT(error_of([&] { return most / 0; }), testing::HasSubstr("divided by zero"));
}

TEST(Decimal, ParsingNeverRounds) {
  EXPECT_EQ(parse<Cents>("-.5"), Cents::from_units(-50));
  EXPECT_EQ(parse<Cents>("12.3400"), Cents::from_units(1234));
  for (const char* text : {"", ".", "-", "1.234", "1.2.3", "1e2", "92233720368547758.08"}) {
    EXPECT_EQ(parse<Cents>(text), std::nullopt) << text;
  }
}

TEST(Date, AgreesWithTheStandardCalendar) {
  using namespace std::chrono;
  for (int count = Date(1, 1, 1).days(); count <= Date(9999, 12, 31).days(); count += 97) {
    const sys_days point{days(count)};
    const year_month_day named(point);
    const Date date = Date::from_days(count);
    ASSERT_EQ(named, year(date.year()) / date.month() / date.day());
    ASSERT_EQ(weekday(point).iso_encoding(), date.weekday());
    ASSERT_EQ(parse<Date>(printed(date)), date);
  }
  EXPECT_EQ(printed(Date(1998, 12, 1) - 90), "1998-09-02");
  EXPECT_EQ(Date(2024, 3, 1) - Date(2024, 2, 1), 29);
}

TEST(Date, ADayThatDoesNotExistIsRefused) {
  for (const char* text :
       {"1900-02-29", "2024-13-01", "2024-00-10", "0000-01-01", "2024-1-01", "2024-01-0x"}) {
    EXPECT_EQ(parse<Date>(text), std::nullopt) << text;
  }
  EXPECT_THAT(error_of([] { return Date(2023, 2, 29); }), testing::HasSubstr("no such day"));
  EXPECT_THAT(error_of([] { return Date(9999, 12, 31) + 1; }), testing::HasSubstr("1 to 9999"));
}

static_assert(std::uniform_random_bit_generator<Random>);

// Each bound is about five standard errors.
TEST(Random, NeighbouringStreamsAreEvenAndUnrelated) {
  constexpr int kStreams = 100'000;
  std::array<double, 7> means{};
  for (int stream = 0; stream < kStreams; ++stream) {
    Random random(0, stream);
    const double first = random.uniform();
    const double second = random.uniform();
    const double normal = random.normal();
    const std::array terms{first,
                           first * second,
                           first * Random(0, stream + 1).uniform(),
                           second * Random(0, stream + 1).uniform(),
                           first * Random(1, stream).uniform(),
                           normal,
                           normal * normal};
    for (std::size_t i = 0; i < terms.size(); ++i) means[i] += terms[i] / kStreams;
  }
  using testing::DoubleNear;
  const auto quarter = DoubleNear(0.25, 0.005);
  EXPECT_THAT(means, testing::ElementsAre(DoubleNear(0.5, 0.005), quarter, quarter, quarter,
                                          quarter, DoubleNear(0, 0.016), DoubleNear(1, 0.023)));
}

TEST(Random, BelowFavoursNoNumberEvenOfAHugeRange) {
  constexpr std::int64_t kThird = std::int64_t{1} << 61;  // a plain remainder would give 3 : 3 : 2
  Random random(1, 2);
  std::array<int, 3> counts{};
  for (int i = 0; i < 30'000; ++i) ++counts.at(random.below(3 * kThird) / kThird);
  EXPECT_THAT(counts, testing::Each(testing::AllOf(testing::Gt(9600), testing::Lt(10'400))));
  EXPECT_EQ(random.below(1), 0);
  EXPECT_THAT(error_of([&] { return random.below(0); }), testing::HasSubstr("must be positive"));
}

}  // namespace
}  // namespace hmr::test
