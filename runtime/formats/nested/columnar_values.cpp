#include "formats/nested/columnar_values.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string_view>
#include <vector>

#include "formats/nested/wire_form.hpp"
#include "formats/value_text.hpp"

namespace hmr::detail {
namespace {

// A timestamp has a blank before its time, as in SQL.
std::optional<std::string> time_text(const ColumnarType& type, Int128 ticks) {
  TextBuffer buffer;
  append_timestamp(buffer, ticks, {{}, type.period, type.is_utc ? Clock::kUtc : Clock::kLocal});
  std::string text = fmt::to_string(buffer);
  const std::size_t gap = text.find('T');
  if (gap == std::string::npos) return std::nullopt;
  if (type.kind == ColumnarType::kDate) return text.substr(0, gap);
  if (type.kind == ColumnarType::kTimestamp) return text.replace(gap, 1, " ");
  return text.starts_with("1970-01-01") ? std::optional(text.substr(gap + 1)) : std::nullopt;
}

}  // namespace

float half_to_float(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const float special = fraction == 0 ? HUGE_VALF : NAN;
  const float magnitude = exponent == 31 ? special
                          : exponent == 0
                              ? std::ldexp(static_cast<float>(fraction), -24)
                              : std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

std::optional<std::string> text_at(const ColumnarType& type, const ColumnarArray& array,
                                   std::size_t index) {
  switch (type.kind) {
    case ColumnarType::kText: return std::string(array.texts[index]);
    case ColumnarType::kSigned:
      return fmt::to_string(static_cast<std::int64_t>(integer_at(type, array, index)));
    case ColumnarType::kBool: return integer_at(type, array, index) != 0 ? "true" : "false";
    case ColumnarType::kFloat: {
      const double real = real_at(type, array, index);
      return type.bytes == sizeof(double) ? fmt::to_string(real)
                                          : fmt::to_string(static_cast<float>(real));
    }
    case ColumnarType::kDate:
    case ColumnarType::kTimestamp:
    case ColumnarType::kTimeOfDay: return time_text(type, integer_at(type, array, index));
    default: return decimal_text(integer_at(type, array, index), type.scale);
  }
}

void set_texts(ColumnarArray& array, const std::function<std::string(std::size_t)>& text_of) {
  WireBuffer all;
  std::vector<std::size_t> ends{0};
  for (std::size_t i = 0; i < array.size; ++i) {
    all.put(text_of(i));
    ends.push_back(all.size());
  }
  array.owners.push_back(all.bytes());
  array.texts.resize(array.size);
  for (std::size_t i = 0; i < array.size; ++i)
    array.texts[i] = all.text().substr(ends[i], ends[i + 1] - ends[i]);
}

}  // namespace hmr::detail
