// Turns the text of one value into a scalar. Each reader tries the plain form first, and handles
// all others out of line. It returns false for a text that does not fit, or throws an
// AmbiguousValue.
#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include <hmr/abi/spelling.hpp>
#include <hmr/runtime/value_type.hpp>

#include "data/element_type.hpp"
#include "formats/parse_values.hpp"
#include "formats/timestamps.hpp"

namespace hmr::detail {

template <class T>
struct NumberReader {
  using Value = T;
  ParseOptions::Mark mark;

  bool operator()(std::string_view text, T& value) const {
    const bool may_be_plain =
        std::is_integral_v<T> || (mark != ParseOptions::kComma && mark != ParseOptions::kUnknown);
    return (may_be_plain && parse_plain_number(text, value)) || read_any(trim_blanks(text), value);
  }

  [[gnu::noinline]] bool read_any(std::string_view text, T& value) const {
    const std::optional<std::string> plain = normalize_number(text, mark);
    if (!plain) return false;
    // A spreadsheet rounds a long id to 1.23457E+11, which is no longer that integer.
    const bool may_be_rounded =
        plain->find('.') < plain->find('e') && plain->find('e') != std::string::npos;
    if (std::is_integral_v<T> && may_be_rounded) return false;
    return parse_number(std::is_integral_v<T> ? without_exponent(*plain) : *plain, value) ==
           std::errc();
  }
};

template <class Units>
struct DecimalReader {
  using Value = Units;
  ParseOptions::Mark mark;
  int scale;

  bool operator()(std::string_view text, Value& value) const {
    std::optional<Value> units;
    if (mark != ParseOptions::kUnknown) {
      units = decimal_units<Units>(text, scale, mark == ParseOptions::kComma ? ',' : '.');
    }
    if (!units) units = read_any(trim_blanks(text));
    value = units.value_or(0);
    return units.has_value();
  }

  [[nodiscard, gnu::noinline]] std::optional<Value> read_any(std::string_view text) const {
    const std::optional<std::string> plain = normalize_number(text, mark);
    return plain ? decimal_units<Units>(without_exponent(*plain), scale, '.') : std::nullopt;
  }
};

struct DateReader {
  using Value = std::int32_t;
  ParseOptions parsing;
  const DateOrderSearch& order_of_file;

  bool operator()(std::string_view text, Value& value) const {
    std::optional<Value> days = iso_date(text);
    if (!days) days = parse_date(trim_blanks(text), parsing, order_of_file);
    value = days.value_or(0);
    return days.has_value();
  }
};

// A plain integer is the number of ticks.
template <class Ticks>
struct TimestampReader {
  using Value = Ticks;
  ScalarType type;
  ParseOptions parsing;
  const DateOrderSearch& order_of_file;

  bool operator()(std::string_view text, Ticks& value) const {
    text = trim_blanks(text);
    const bool has_time = text.find(':') != std::string_view::npos;
    if (!has_time && NumberReader<Ticks>{parsing.mark}(text, value)) {
      refuse_compact_date(text);
      return true;
    }
    const std::optional<Timestamp> stamp = parse_timestamp(text, parsing, order_of_file);
    const std::optional<std::int64_t> ticks = stamp ? stamp->ticks_of(type) : std::nullopt;
    value = static_cast<Ticks>(ticks.value_or(0));
    return ticks.has_value();
  }
};

struct BoolReader {
  using Value = bool;

  bool operator()(std::string_view text, bool& value) const {
    const std::optional<bool> truth = parse_bool(trim_blanks(text));
    value = truth.value_or(false);
    return truth.has_value();
  }
};

template <class Visit>
void with_reader(const ScalarType& scalar, const ParseOptions& parsing,
                 const DateOrderSearch& order_of_file, const Visit& visit) {
  const ColumnType type = scalar.column;
  if (type.logical_type == LogicalType::kDecimal) {
    if (type.element_bytes == 8)
      return visit(DecimalReader<std::int64_t>{parsing.mark, type.scale});
    return visit(DecimalReader<Int128>{parsing.mark, type.scale});
  }
  if (type.logical_type == LogicalType::kDate) return visit(DateReader{parsing, order_of_file});
  if (type.kind == ElementKind::kBool) return visit(BoolReader());
  with_number_type(type.kind, type.element_bytes, [&]<class T>(T /*zero*/) {
    if constexpr (std::signed_integral<T>) {
      if (scalar.clock != Clock::kNone)
        return visit(TimestampReader<T>{scalar, parsing, order_of_file});
    }
    visit(NumberReader<T>{parsing.mark});
  });
}

// A reader of any scalar, for values that do not come a column at a time. It writes the scalar's
// bytes to `out`, which need not be aligned.
using ScalarReader = std::function<bool(std::string_view text, std::byte* out)>;

// No date is looked up in the rest of the file, so an ambiguous one needs the option.
inline ScalarReader scalar_reader(const ScalarType& type, const ParseOptions& parsing = {}) {
  static const DateOrderSearch no_search;
  ScalarReader any;
  with_reader(type, parsing, no_search, [&]<class Reader>(const Reader& reader) {
    any = [reader](std::string_view text, std::byte* out) {
      typename Reader::Value value{};
      const bool is_read = reader(text, value);
      std::memcpy(out, &value, sizeof(value));
      return is_read;
    };
  });
  return any;
}

}  // namespace hmr::detail
