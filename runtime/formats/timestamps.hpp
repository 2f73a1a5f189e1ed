// Timestamps as text: ISO 8601, and the other dates that a reader takes, followed by a time.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include <hmr/abi/spelling.hpp>
#include <hmr/runtime/value_type.hpp>

#include "formats/parse_values.hpp"

namespace hmr::detail {

struct Timestamp {
  std::int64_t seconds = 0;  // since 1970, in UTC if the text has a zone
  std::int64_t nanoseconds = 0;
  bool has_time = false;
  bool has_zone = false;

  // Empty if the type's ticks would round it or overflow, or if the type has no zone and this has.
  [[nodiscard]] std::optional<std::int64_t> ticks_of(const ScalarType& type) const;
};

std::optional<Timestamp> parse_timestamp(std::string_view text, const ParseOptions& parsing,
                                         const DateOrderSearch& order_of_file);

// Throws an AmbiguousValue if a number of ticks could also be a date from 1900 to 2099, with or
// without a time, as 20240229 and 20240229130500 could.
void refuse_compact_date(std::string_view digits);

// The text before the time of day, which is all of it if it has none.
std::string_view date_of_timestamp(std::string_view text);

// Writes a timestamp such as 2024-02-29T13:05:00.250Z, with the digits of a second that its type
// has. Outside the years 1 to 9999 it writes the ticks, which read back too.
void append_timestamp(fmt::memory_buffer& out, Int128 ticks, const ScalarType& type);

}  // namespace hmr::detail
