// Numbers, dates and truth values, as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <hmr/runtime/formats.hpp>

namespace hmr::detail {

// What is known of one file's habits.
struct ParseOptions {
  enum Mark : std::uint8_t {
    kPoint,
    kComma,
    kLikelyPoint,  // 1.234 is a fraction, but 1,234 could be anything
    kUnknown,
  };

  Mark mark = kPoint;
  std::optional<DateOrder> date_order{};
  std::optional<int> first_year{};
};

// Thrown for text that could mean two things. It is the file that needs an option, and not the row
// that is bad, so it is never skipped.
struct AmbiguousValue {
  std::string why;
};

// Without blanks, tabs and no-break spaces at its ends.
std::string_view trim_blanks(std::string_view text);
// Empty, or a word such as NA or NULL.
bool means_absent(std::string_view text);

// The number as std::from_chars reads it, without the marks that group its digits. Empty if its
// marks are not where they may be.
std::optional<std::string> normalize_number(std::string_view text, ParseOptions::Mark mark);
// The only decimal mark under which `text` is a number, if there is just one.
std::optional<ParseOptions::Mark> mark_shown_by(std::string_view text);
// The same number without an exponent, and without zeros that end its fraction.
std::string without_exponent(std::string_view plain);

// Throws unless all the hundred years from it exist.
void check_first_year(const char* reader, std::optional<int> year);

// Gives the order that a file's dates show, if any does.
using DateOrderSearch = std::function<std::optional<DateOrder>()>;

// In days since 1970. A time of day may follow if it is midnight. It asks for the file's order only
// if the spelling has none and the date needs one.
std::optional<std::int32_t> parse_date(std::string_view text, const ParseOptions& parsing,
                                      const DateOrderSearch& order_of_file);
std::optional<DateOrder> order_shown_by(std::string_view text);

std::optional<bool> parse_bool(std::string_view text);

}  // namespace hmr::detail
