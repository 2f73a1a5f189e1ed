// Cutting the text of a numeric table into rows and fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_file.hpp"

namespace hmr::detail {

struct TableLine {
  std::string_view text;  // trimmed
  std::uint64_t offset;   // in the file
};

bool is_comment(std::string_view line);
// Also true for what people write around a number, such as a currency sign or a bracket.
bool starts_like_number(std::string_view field);
// A word or a mark for a missing value, such as NA, or a truth value.
bool stands_for_value(std::string_view field);
// Whether the line is data rather than a title or a header: a field starts like a number, or all of
// them stand for values.
bool is_data_line(std::string_view line, char separator);
// "1,234" may be a thousand and more, or one and a bit.
bool may_group_thousands(std::string_view field);

// Without the lines that are blank, hold only separators, or are comments (# or %).
std::vector<TableLine> table_lines(const Lines& lines, char newline);

// Takes the first field off `line`, and gives it trimmed and unquoted.
std::string_view take_field(std::string_view& line, char separator);

// Calls `visit(field)` until it returns false, but not for the empty fields at the line's end. It
// keeps no list, since a line may have a hundred million fields.
template <class Visit>
void for_each_field(std::string_view line, char separator, const Visit& visit) {
  for (std::size_t empty = 0; !line.empty();) {
    const std::string_view field = take_field(line, separator);
    if (field.empty()) {
      ++empty;
      continue;
    }
    for (; empty != 0; --empty) {
      if (!visit(std::string_view())) return;
    }
    if (!visit(field)) return;
  }
}

std::size_t count_fields(std::string_view line, char separator);

inline constexpr std::size_t kMostListedFields = std::size_t{1} << 16;

// Replaces `fields` with those that for_each_field gives, or with the first kMostListedFields.
void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields);

// "Source_Id" and "source id" both give "sourceid".
std::string plain_word(std::string_view text);

}  // namespace hmr::detail
