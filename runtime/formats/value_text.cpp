#include "formats/value_text.hpp"

#include <hmr/abi/spelling.hpp>

#include "base/fault.hpp"

namespace hmr::detail {

std::string decimal_text(Int128 units, int scale) {
  const Uint128 magnitude = units < 0 ? 0 - static_cast<Uint128>(units) : units;
  std::string text = fmt::format("{}{:0{}}", units < 0 ? "-" : "", magnitude, scale + 1);
  return scale == 0 ? text : text.insert(text.size() - scale, ".");
}

std::string date_text(std::int32_t days) {
  const CalendarDay day = CalendarDay::of(days);
  if (!day.exists()) {
    throw Error(fmt::format("the date {} days from 1970 is outside the years 1 to 9999", days));
  }
  return fmt::format("{:04}-{:02}-{:02}", day.year, day.month, day.day);
}

}  // namespace hmr::detail
