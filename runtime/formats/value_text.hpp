// Writes numbers, decimals, dates and times for the writers of text. A number takes the shortest
// form that reads back as the same value.
#pragma once

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <string_view>

#include <hmr/runtime/support.hpp>

#include "data/element_type.hpp"
#include "formats/timestamps.hpp"

namespace hmr::detail {

using TextBuffer = fmt::memory_buffer;

inline void append(TextBuffer& out, std::string_view text) { out.append(text); }

// Calls `before()` and then writes a number, for each in `bytes`. JSON has no dates and no
// infinity, so those are strings there.
template <class Before>
void add_numbers(TextBuffer& out, const ScalarType& scalar, std::string_view bytes, bool is_json,
                 const Before& before) {
  const ColumnType type = scalar.column;
  if (Int128 units = 0;
      type.element_bytes == sizeof(units) && type.logical_type == LogicalType::kDecimal) {
    std::memcpy(&units, bytes.data(), sizeof(units));
    before();
    return append(out, decimal_text(units, type.scale));
  }
  with_number_type(type.kind, type.element_bytes, [&]<class Number>(Number number) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(number)) {
      std::memcpy(&number, bytes.data() + at, sizeof(number));
      before();
      const bool is_string = is_json && (type.logical_type == LogicalType::kDate ||
                                         scalar.clock != Clock::kNone || !std::isfinite(number));
      if (is_string) out.push_back('"');
      if (scalar.clock != Clock::kNone) {
        append_timestamp(out, static_cast<std::int64_t>(number), scalar);
      } else if (type.logical_type == LogicalType::kDate) {
        append(out, date_text(static_cast<std::int32_t>(number)));
      } else if (type.logical_type == LogicalType::kDecimal) {
        append(out, decimal_text(static_cast<std::int64_t>(number), type.scale));
      } else if (is_json && type.kind == ElementKind::kBool) {
        append(out, number != 0 ? "true" : "false");
      } else {
        fmt::format_to(fmt::appender(out), FMT_COMPILE("{}"), number);
      }
      if (is_string) out.push_back('"');
    }
  });
}

}  // namespace hmr::detail
