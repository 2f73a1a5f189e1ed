#include <algorithm>
#include <optional>

#include "formats/parse_values.hpp"
#include "formats/timestamps.hpp"
#include "struct_printer/inferred_type.hpp"

namespace hmr::detail {

void ScalarGuess::add(std::string_view text, Form form) {
  constexpr unsigned kNumbers = kLong | kUnsignedLong | kWithPoint | kWithComma;
  constexpr unsigned kTimes = kDayFirst | kMonthFirst;
  rule_out(form == kQuoted ? kBool | kNumbers : form == kBare ? kTimes : 0);
  // A letter such as T or N is more often a code than a boolean.
  if (allows(kBool) && (text.size() < 4 || !parse_bool(text))) rule_out(kBool);
  if (allows(kNumbers)) add_number(text);
  if (allows(kTimes)) add_time(text);
}

void ScalarGuess::add_number(std::string_view text) {
  constexpr std::size_t kExactDigits = 15;
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  // A postcode would lose its zero, and a long id its last digits.
  if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]))
    return rule_out(kLong | kUnsignedLong | kWithPoint | kWithComma);
  const bool is_whole = !digits.empty() && std::ranges::all_of(digits, is_digit);
  if (!is_whole || !to_number<std::int64_t>(text)) rule_out(kLong);
  if (!is_whole || !to_number<std::uint64_t>(text)) rule_out(kUnsignedLong);
  if (is_whole) return rule_out(digits.size() > kExactDigits ? kWithPoint | kWithComma : 0);
  for (const auto& [type, mark] :
       {std::pair(kWithPoint, ParseOptions::kPoint), std::pair(kWithComma, ParseOptions::kComma)}) {
    if (!allows(type)) continue;
    // Digits that blanks or a plus set off are more often a telephone number.
    const std::optional<std::string> plain =
        text.find_first_of(" +") == 0 || text.find(' ') != std::string_view::npos
            ? std::nullopt
            : normalize_number(text, mark);
    if (!plain || !to_number<double>(*plain)) rule_out(type);
  }
}

void ScalarGuess::add_time(std::string_view text) try {
  const auto parse = [&](DateOrder order) {
    return parse_timestamp(text, {.date_order = order}, {});
  };
  const std::optional<Timestamp> day_first = parse(DateOrder::kDayFirst);
  const std::optional<Timestamp> month_first = parse(DateOrder::kMonthFirst);
  const std::optional<Timestamp> either = day_first ? day_first : month_first;
  // Eight digits are a number.
  if (!either || std::ranges::all_of(text, is_digit)) return rule_out(kDayFirst | kMonthFirst);
  rule_out((day_first ? 0 : kDayFirst) | (month_first ? 0 : kMonthFirst) |
           (either->has_time ? kWholeDays : 0) |
           (either->nanoseconds % 1000 != 0 ? kMicroseconds : 0));
  if (day_first && month_first && day_first->seconds != month_first->seconds) rule_out(kAnyOrder);
} catch (const AmbiguousValue&) {
  rule_out(kDayFirst | kMonthFirst);
}

std::string ScalarGuess::spelling() const {
  if (allows(kNothing)) return "hmr::Str";
  if (allows(kBool)) return "bool";
  if (allows(kLong)) return "long";
  if (allows(kUnsignedLong)) return "unsigned long";
  if (allows(kWithPoint | kWithComma)) return "double";
  const bool has_known_order =
      allows(kDayFirst) != allows(kMonthFirst) || (allows(kDayFirst) && allows(kAnyOrder));
  if (!has_known_order) return "hmr::Str";
  if (allows(kWholeDays)) return "hmr::Date";
  return allows(kMicroseconds) ? "std::chrono::sys_time<std::chrono::microseconds>"
                               : "std::chrono::sys_time<std::chrono::nanoseconds>";
}

}  // namespace hmr::detail
