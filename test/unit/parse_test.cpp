// hmr::parse must read exactly what std::from_chars does, and so must the GPU's slow path.
#include <gtest/gtest.h>

#include <array>
#include <charconv>
#include <cmath>
#include <random>

#include <hmr/core/parse.hpp>

namespace hmr::test {
namespace {

template <class T>
std::optional<T> standard(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

// Tells -0 from 0, and takes every NaN for the same.
template <class T>
std::string spelt(std::optional<T> value) {
  if (!value) return "nothing";
  std::array<char, 64> text{};
  return std::isnan(*value)
             ? "nan"
             : std::string(text.data(), std::to_chars(text.begin(), text.end(), *value).ptr);
}

template <class... Types>
void expect_as_standard(const std::string& text) {
  const auto check = [&]<class T>(T) {
    EXPECT_EQ(spelt(parse<T>(text)), spelt(standard<T>(text))) << text;
  };
  (check(Types()), ...);
}

void expect_all_types(const std::string& text) {
  expect_as_standard<std::int8_t, std::uint8_t, int, long, unsigned long, float, double>(text);
}

template <class T>
void expect_exact(const std::string& digits, int exponent) {
  const std::string text = digits + "e" + std::to_string(exponent);
  EXPECT_EQ(spelt(detail::exact_float<T>(digits, exponent)), spelt(standard<T>(text))) << text;
}

TEST(Parse, EdgeCases) {
  for (const char* text : {"",
                           "-",
                           "+1",
                           " 1",
                           "1 ",
                           "-0",
                           "007",
                           "127",
                           "128",
                           "-128",
                           "-129",
                           "255",
                           "256",
                           "2147483648",
                           "-2147483648",
                           "9223372036854775807",
                           "9223372036854775808",
                           "-9223372036854775808",
                           "18446744073709551615",
                           "18446744073709551616",
                           ".",
                           "1.",
                           ".5",
                           "1e",
                           "1e+",
                           "1E+2",
                           "e5",
                           "0x10",
                           "1e999",
                           "1e-999",
                           "0e99999999999999999999",
                           "4.9e-324",
                           "2.4e-324",
                           "1.7976931348623159e308",
                           "3.4028236e38",
                           "9007199254740993",
                           "inf",
                           "-Infinity",
                           "infinit",
                           "NaN",
                           "nan(a_1)",
                           "nan(",
                           "nan()",
                           "nan(-)",
                           "--1"}) {
    expect_all_types(text);
  }
}

TEST(Parse, RandomText) {
  std::mt19937 random(1);
  for (int round = 0; round < 50'000; ++round) {
    std::string text(random() % 24, '0');
    for (char& c : text)
      c = random() % 8 == 0 ? std::array{'.', '.', '-', 'e', '+'}.at(random() % 5)
                            : static_cast<char>('0' + random() % 10);
    expect_all_types(text);
  }
}

TEST(Parse, TheDevicesSlowPathRoundsCorrectly) {
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    std::string digits(1 + random() % 25, '0');
    for (char& c : digits) c = static_cast<char>('0' + random() % 10);
    digits.insert(random() % digits.size(), ".");
    expect_exact<double>(digits, static_cast<int>(random() % 680) - 350);
    expect_exact<float>(digits, static_cast<int>(random() % 110) - 65);
  }
  // A tie goes to the even neighbour, unless any digit breaks it, however late.
  const std::string zeros(900, '0');
  for (const std::string& digits :
       {std::string("9007199254740993"), std::string("9007199254740995"),
        "9007199254740993." + zeros, "9007199254740993." + zeros + "1"}) {
    expect_exact<double>(digits, 0);
  }
  expect_exact<double>("2.4703282292062328", -324);
  expect_exact<double>("2.2250738585072012", -308);
  expect_exact<double>("1.7976931348623159", 308);
  expect_exact<double>(std::string(900, '9'), -1222);
}

}  // namespace
}  // namespace hmr::test
