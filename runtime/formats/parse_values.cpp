#include "formats/parse_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>

#include <hmr/abi/spelling.hpp>
#include <hmr/runtime/error.hpp>

namespace hmr::detail {
namespace {

constexpr auto kNone = std::string_view::npos;
constexpr std::string_view kNumerals = "0123456789";

bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    return std::ranges::equal(word, text, {}, lower, lower);
  });
}

// Removes the first of `starts` with which `text` begins, and returns it.
std::string_view take_any(std::string_view& text, std::initializer_list<std::string_view> starts) {
  for (const std::string_view start : starts) {
    if (!text.starts_with(start)) continue;
    text.remove_prefix(start.size());
    return start;
  }
  return {};
}

std::string_view take_all_of(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

// The last group has three digits. Those before it may have two, as in India.
bool take_groups(std::string_view& text, char decimal_mark, std::string& plain) {
  const std::string_view first = take_all_of(text, kNumerals);
  plain += first;
  const std::string_view grouping =
      take_any(text, {decimal_mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"});
  if (grouping.empty()) return true;
  if (first.empty() || first.size() > 3 || first.starts_with('0')) return false;
  while (true) {
    const std::string_view group = take_all_of(text, kNumerals);
    plain += group;
    if (take_any(text, {grouping}).empty()) return group.size() == 3;
    if (group.size() != 3 && (group.size() != 2 || grouping != ",")) return false;
  }
}

std::optional<std::string> normalize_with_mark(std::string_view text, char mark) {
  const std::string_view sign = take_any(text, {"+", "-", "\u2212"});
  std::string plain = sign.empty() || sign == "+" ? "" : "-";
  if (is_any_of(text, {"nan", "inf", "infinity"})) return plain + std::string(text);
  if (!take_groups(text, mark, plain)) return std::nullopt;
  if (!take_any(text, {{&mark, 1}}).empty()) (plain += '.') += take_all_of(text, kNumerals);
  if (plain.find_first_of(kNumerals) == kNone) return std::nullopt;
  if (!take_any(text, {"e", "E"}).empty()) {
    (plain += 'e') += take_any(text, {"-", "+"});
    if (text.empty()) return std::nullopt;
    plain += take_all_of(text, kNumerals);
  }
  if (!text.empty()) return std::nullopt;
  return plain;
}

struct DatePart {
  int value = 0;
  std::size_t digits = 0;  // none for the name of a month
};

struct DateParts {
  std::array<DatePart, 3> parts;
  bool has_dots;
};

int month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> kMonths{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const auto* month = std::ranges::find_if(kMonths, [&](std::string_view name) {
    return word.size() >= 3 && is_any_of(word, {name.substr(0, word.size())});
  });
  return month == kMonths.end() ? 0 : static_cast<int>(month - kMonths.begin()) + 1;
}

bool is_midnight(std::string_view time) {
  take_any(time, {"T", ", ", " "});
  const bool has_twelve = !take_any(time, {"12:"}).empty();
  take_all_of(time, "0:. ");
  return has_twelve ? is_any_of(time, {"am"}) : is_any_of(time, {"", "z", "utc", "+00", "+00:00"});
}

std::optional<DateParts> split_date(std::string_view text) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  DateParts date{{}, false};
  if (std::string_view rest = text; take_all_of(rest, kNumerals).size() == 8) {
    if (!is_midnight(rest)) return std::nullopt;
    return split_date(
        fmt::format("{}-{}-{}", text.substr(0, 4), text.substr(4, 2), text.substr(6, 2)));
  }
  for (std::string_view rest = text;
       const char* day : {"mon", "tue", "wed", "thu", "fri", "sat", "sun"}) {
    if (!is_any_of(text.substr(0, 3), {day})) continue;
    take_all_of(rest, kLetters);
    take_all_of(rest, ", ");
    text = rest;
  }
  for (DatePart& part : date.parts) {
    if (&part != date.parts.data()) date.has_dots = take_all_of(text, " ,./-").starts_with('.');
    if (const std::string_view digits = take_all_of(text, kNumerals); !digits.empty()) {
      if (digits.size() > 4) return std::nullopt;
      std::from_chars(digits.begin(), digits.end(), part.value);
      part.digits = digits.size();
      take_any(text, {"st", "nd", "rd", "th"});
    } else {
      part.value = month_named(take_all_of(text, kLetters));
      if (part.value == 0) return std::nullopt;
    }
  }
  if (!is_midnight(text)) return std::nullopt;
  return date;
}

std::optional<DateOrder> order_of(const DateParts& date) {
  const auto& [first, second, year] = date.parts;
  if (first.digits > 2 || first.digits == 0 || second.digits == 0) return std::nullopt;
  if ((first.value > 12) == (second.value > 12)) return std::nullopt;
  const auto [month, day] = std::minmax(first.value, second.value);
  constexpr int kLeapYear = 2000;
  if (!CalendarDay{kLeapYear, month, day}.exists()) return std::nullopt;
  return first.value > 12 ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

// For a date that starts with two numbers, in a file that has no option for their order.
DateOrder order_for(const DateParts& date, const DateOrderSearch& order_of_file) {
  const int first = date.parts[0].value;
  const int second = date.parts[1].value;
  const std::optional<DateOrder> shown = order_of(date);
  // It is the same day either way, or no day at all.
  if (!shown && (first == second || std::max(first, second) > 12)) return DateOrder::kDayFirst;
  const std::optional<DateOrder> order = order_of_file ? order_of_file() : std::nullopt;
  if (order && shown && order != shown) {
    const bool has_day_first = shown == DateOrder::kDayFirst;
    throw AmbiguousValue{fmt::format(
        "has its {} first, but an earlier date of the file has its {} first: set the option "
        "`date_order`",
        has_day_first ? "day" : "month", has_day_first ? "month" : "day")};
  }
  // Dots suggest that the day comes first, but only if a search has found nothing against that.
  if (!order && !shown && (!date.has_dots || !order_of_file)) {
    throw AmbiguousValue{"could have its day or its month first: set the option `date_order`"};
  }
  return order.value_or(shown.value_or(DateOrder::kDayFirst));
}

}  // namespace

std::string_view trim_any_blanks(std::string_view text) {
  while (!take_any(text, {" ", "\t", "\r", "\u00a0"}).empty()) {
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with('\r') ||
         text.ends_with("\u00a0")) {
    text.remove_suffix(text.ends_with("\u00a0") ? 2 : 1);
  }
  return text;
}

bool means_absent(std::string_view text) { return is_word_for_absent(trim_blanks(text)); }

std::optional<std::string> normalize_number(std::string_view text, ParseOptions::Mark mark) {
  if (mark == ParseOptions::kPoint || mark == ParseOptions::kComma) {
    return normalize_with_mark(text, mark == ParseOptions::kPoint ? '.' : ',');
  }
  const auto with_point = normalize_with_mark(text, '.');
  const auto with_comma = normalize_with_mark(text, ',');
  const bool has_comma = text.find(',') != kNone;
  if (with_point && with_comma && with_point != with_comma &&
      (has_comma || mark == ParseOptions::kUnknown)) {
    throw AmbiguousValue{
        fmt::format("could be {} or {}: set the option `decimal_mark`", *with_point, *with_comma)};
  }
  if (!with_point && with_comma && mark == ParseOptions::kLikelyPoint) {
    throw AmbiguousValue{
        "has a decimal comma, unlike the file's first rows: set the option `decimal_mark`"};
  }
  return with_point || mark == ParseOptions::kUsualPoint ? with_point : with_comma;
}

std::optional<ParseOptions::Mark> mark_shown_by(std::string_view text) {
  const bool with_point = normalize_with_mark(text, '.').has_value();
  if (with_point == normalize_with_mark(text, ',').has_value()) return std::nullopt;
  return with_point ? ParseOptions::kPoint : ParseOptions::kComma;
}

bool has_ambiguous_comma(std::string_view text) {
  return text.find(',') != kNone && normalize_with_mark(text, '.') &&
         normalize_with_mark(text, ',');
}

std::string without_exponent(std::string_view plain) {
  constexpr int kMostShift = 40;  // no integer or decimal has so many digits
  std::string_view rest = plain;
  const std::string sign(take_any(rest, {"-"}));
  std::string digits(take_all_of(rest, kNumerals));
  auto point = std::ssize(digits);
  if (!take_any(rest, {"."}).empty()) digits += take_all_of(rest, kNumerals);
  int shift = 0;
  if (!take_any(rest, {"e+", "e"}).empty() &&
      (std::from_chars(rest.begin(), rest.end(), shift).ec != std::errc() || shift > kMostShift ||
       shift < -kMostShift)) {
    return std::string(plain);
  }
  if (digits.empty()) return std::string(plain);
  point += shift + kMostShift + 1;
  digits = std::string(kMostShift + 1, '0') + digits + std::string(kMostShift, '0');
  digits.insert(point, ".");
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return (digits.find_first_not_of('0') == kNone ? "" : sign) + digits;
}

void check_first_year(const char* reader, std::optional<int> year) {
  if (year && (*year < 1 || *year > 9900)) {
    throw Error(fmt::format("{}: `first_year` must be from 1 to 9900", reader));
  }
}

std::optional<std::int32_t> parse_date(std::string_view text, const ParseOptions& parsing,
                                       const DateOrderSearch& order_of_file) {
  const std::optional<DateParts> date = split_date(text);
  if (!date) return std::nullopt;
  auto [day, month, year] = date->parts;
  if (day.digits == 4) {
    std::swap(day, year);
  } else if (day.digits == 0) {
    std::swap(day, month);
  } else if (month.digits != 0) {
    const DateOrder order =
        parsing.date_order ? *parsing.date_order : order_for(*date, order_of_file);
    if (order == DateOrder::kMonthFirst) std::swap(day, month);
  }
  if (day.digits == 0 || (year.digits != 2 && year.digits != 4)) return std::nullopt;
  if (year.digits == 2) {
    if (!parsing.first_year) {
      throw AmbiguousValue{"has a year of two digits: set the option `first_year`"};
    }
    year.value = *parsing.first_year + (year.value + 100 - *parsing.first_year % 100) % 100;
  }
  const CalendarDay named{year.value, month.value, day.value};
  if (!named.exists()) return std::nullopt;
  return named.days();
}

std::optional<DateOrder> order_shown_by(std::string_view text) {
  const std::optional<DateParts> date = split_date(text);
  return date ? order_of(*date) : std::nullopt;
}

}  // namespace hmr::detail
