// Parses numbers, dates and booleans, as programs, people and spreadsheets write them. Every reader
// of text uses these functions.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <hmr/runtime/formats.hpp>

#include "base/value_words.hpp"

namespace hmr::detail {

// How one file writes its numbers and dates.
struct ParseOptions {
  enum Mark : std::uint8_t {
    kPoint,
    kComma,
    kLikelyPoint,  // 1.234 is a fraction, but 1,234 is ambiguous, and so is 1,5
    kUsualPoint,   // the same for a format that has no decimal commas, in which 1,5 is no number
    kUnknown,
  };

  Mark mark = kUsualPoint;
  std::optional<DateOrder> date_order{};
  std::optional<int> first_year{};
};

// Thrown for text that could mean two things. The file needs an option then, and the row is not at
// fault, so it is never skipped.
struct AmbiguousValue {
  std::string why;
};

inline constexpr std::string_view kUnicodeMinus = "\u2212";

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Removes blanks, tabs, CRs and no-break spaces from both ends. Most texts have none.
std::string_view trim_any_blanks(std::string_view text);
[[gnu::always_inline]] inline std::string_view trim_blanks(std::string_view text) {
  const auto is_visible_ascii = [](char c) { return static_cast<signed char>(c) > ' '; };
  const bool is_trimmed =
      text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()));
  return is_trimmed ? text : trim_any_blanks(text);
}

// Whether the text is empty, or is a word such as NA or NULL.
bool means_absent(std::string_view text);

// The fast path of parse_number. It takes only what std::from_chars takes, and only integers that
// have too few digits to overflow 64 bits.
template <class T>
[[gnu::always_inline]] inline bool parse_plain_number(std::string_view text, T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return end == text.end() && error == std::errc();
  } else {
    const bool is_negative = text.starts_with('-');
    text.remove_prefix(is_negative ? 1 : 0);
    if (text.empty() || text.size() > std::numeric_limits<std::uint64_t>::digits10) return false;
    std::uint64_t magnitude = 0;
    for (const char c : text) {
      const auto digit = static_cast<unsigned>(c - '0');
      if (digit > 9) return false;
      magnitude = magnitude * 10 + digit;
    }
    value = static_cast<T>(is_negative ? 0 - magnitude : magnitude);
    return magnitude <= std::uint64_t{std::numeric_limits<T>::max()} &&
           (std::is_signed_v<T> || !is_negative);
  }
}

// The slow path of parse_number.
template <class T>
[[gnu::noinline]] std::errc parse_any_number(std::string_view text, T& value, char decimal_mark) {
  if (decimal_mark == ',' && text.find('.') != std::string::npos)
    return std::errc::invalid_argument;
  std::string plain(text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0));
  std::ranges::replace(plain, decimal_mark, '.');
  // A number has at most two signs: its own, and that of its exponent.
  for (std::size_t signs = 0, at = 0;
       signs < 2 && (at = plain.find(kUnicodeMinus)) != std::string::npos; ++signs) {
    plain.replace(at, kUnicodeMinus.size(), "-");
  }
  const char* const last = plain.data() + plain.size();
  const auto [end, error] = std::from_chars(plain.data(), last, value);
  if (end != last) return std::errc::invalid_argument;
  if constexpr (std::is_same_v<T, float>) {
    // A double that is too small for a float is rounded to zero, like any other rounding.
    double wide = 0;
    if (error == std::errc::result_out_of_range &&
        std::from_chars(plain.data(), last, wide).ec == std::errc() && std::abs(wide) < 1) {
      value = static_cast<float>(wide);
      return {};
    }
  }
  return error;
}

// Parses all of `text` as std::from_chars does, but allows a leading + and the Unicode minus sign.
template <class T>
[[gnu::always_inline]] inline std::errc parse_number(std::string_view text, T& value,
                                                     char decimal_mark = '.') {
  if ((std::is_integral_v<T> || decimal_mark == '.') && parse_plain_number(text, value)) return {};
  return parse_any_number(text, value, decimal_mark);
}

// The same for a caller that does not need to know why the text is no number.
template <class T>
std::optional<T> to_number(std::string_view text, char decimal_mark = '.') {
  T value{};
  return parse_number(text, value, decimal_mark) == std::errc() ? std::optional(value)
                                                                : std::nullopt;
}

// Rewrites a number whose digits may be grouped, as in 1.234,5, for parse_number. The result is
// empty if a mark is in a wrong position.
std::optional<std::string> normalize_number(std::string_view text, ParseOptions::Mark mark);
// The decimal mark under which `text` is a number, if it is one under just one of the two.
std::optional<ParseOptions::Mark> mark_shown_by(std::string_view text);
inline bool shows_decimal_comma(std::string_view text) {
  return text.find(',') != std::string_view::npos && mark_shown_by(text) == ParseOptions::kComma;
}
// Whether `text` is a number whether its comma is a decimal mark or groups thousands, as 1,234 is.
bool has_ambiguous_comma(std::string_view text);
// Rewrites a normalized number without its exponent, and without zeros at the end of its fraction.
std::string without_exponent(std::string_view plain);

// Throws unless all the hundred years from `year` on exist.
void check_first_year(const char* reader, std::optional<int> year);

// Returns the order that a file's dates show, if any of them does. It is empty where the
// other dates cannot be searched.
using DateOrderSearch = std::function<std::optional<DateOrder>()>;

// Returns days since 1970. A time of day may follow the date if it is midnight. It calls
// `order_of_file` only if the options have no order and the date needs one.
std::optional<std::int32_t> parse_date(std::string_view text, const ParseOptions& parsing,
                                       const DateOrderSearch& order_of_file);
std::optional<DateOrder> order_shown_by(std::string_view text);

}  // namespace hmr::detail
