// Parses decimals and dates. Lambdas and the runtime's readers share this code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace hmr::detail {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

// The greatest number of 38 digits.
inline constexpr Int128 kMostWideUnits =
    Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U - 1;

// Returns nothing unless `text` is an optional minus and digits with at most one `mark`, and its
// value fits exactly.
template <class Units = std::int64_t>
constexpr std::optional<Units> decimal_units(std::string_view text, int scale, char mark) {
  using Magnitude = std::conditional_t<sizeof(Units) == 8, std::uint64_t, Uint128>;
  constexpr auto kMost = static_cast<Magnitude>(sizeof(Units) == 8 ? INT64_MAX : kMostWideUnits);
  const bool is_negative = !text.empty() && text[0] == '-';
  Magnitude units = 0;
  bool has_mark = false;
  bool has_digit = false;
  for (std::size_t at = is_negative ? 1 : 0; at < text.size(); ++at) {
    if (text[at] == mark && !has_mark) {
      has_mark = true;
      continue;
    }
    const auto digit = static_cast<unsigned>(text[at] - '0');
    const bool is_past_scale = has_mark && scale == 0;
    if (digit > (is_past_scale ? 0 : 9)) return std::nullopt;
    has_digit = true;
    if (is_past_scale) continue;
    if (units > kMost / 10) return std::nullopt;
    units = units * 10 + digit;
    scale -= has_mark ? 1 : 0;
  }
  for (; scale > 0; --scale) {
    if (units > kMost / 10) return std::nullopt;
    units *= 10;
  }
  if (!has_digit || units > kMost) return std::nullopt;
  return is_negative ? -static_cast<Units>(units) : static_cast<Units>(units);
}

// A day of the proleptic Gregorian calendar, from the year 1.
struct CalendarDay {
  int year;
  int month;  // from 1
  int day;

  [[nodiscard]] constexpr bool is_leap() const {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  }

  [[nodiscard]] constexpr bool exists() const {
    if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1) return false;
    return day <= days_before(month + 1) - days_before(month);
  }

  // Returns the days since 1970-01-01.
  [[nodiscard]] constexpr std::int32_t days() const {
    constexpr int kBefore1970 = 719'162;
    const int past = year - 1;
    return past * 365 + past / 4 - past / 100 + past / 400 + days_before(month) + day - 1 -
           kBefore1970;
  }

  // Returns an invalid day outside the years 1 to 9999.
  static constexpr CalendarDay of(std::int32_t days) {
    if (days < CalendarDay{1, 1, 1}.days() || days > CalendarDay{9999, 12, 31}.days()) return {};
    CalendarDay found{1971 + static_cast<int>(std::int64_t{days} * 400 / 146'097), 1, 1};
    while (found.days() > days) --found.year;
    const int in_year = days - found.days();
    found.month = in_year / 31 + 1;
    if (found.days_before(found.month + 1) <= in_year) ++found.month;
    found.day = in_year - found.days_before(found.month) + 1;
    return found;
  }

 private:
  // With a February of 30 days, the months would be spread evenly over 367.
  [[nodiscard]] constexpr int days_before(int first_month) const {
    return (367 * first_month - 362) / 12 - (first_month <= 2 ? 0 : is_leap() ? 1 : 2);
  }
};

// Empty unless `text` is a day such as 2024-02-29.
constexpr std::optional<std::int32_t> iso_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  bool are_digits = true;
  const auto two_at = [&](std::size_t at) {
    const int tens = text[at] - '0';
    const int ones = text[at + 1] - '0';
    are_digits &= tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9;
    return 10 * tens + ones;
  };
  const CalendarDay day{100 * two_at(0) + two_at(2), two_at(5), two_at(8)};
  if (!are_digits || !day.exists()) return std::nullopt;
  return day.days();
}

}  // namespace hmr::detail
