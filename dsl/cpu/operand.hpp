// Hands the operands of a filter's comparisons to the runtime. hmrc copies their text into a second
// lambda over the same captures, which returns the one at a given offset of the filter's text.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include <hmr/core/decimal.hpp>
#include <hmr/core/record.hpp>
#include <hmr/runtime/operand.hpp>

namespace hmr::detail {

// A scalar is taken by value, since the lambda may name a constant that it has not captured.
template <class T>
  requires std::is_scalar_v<T>
Operand operand_of(T value) {
  if constexpr (std::is_enum_v<T>) {
    return operand_of(static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_same_v<T, char>) {
    return {std::string(1, value)};
  } else if constexpr (std::is_same_v<T, const char*>) {
    return {std::string(value)};
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return {double{value}};
  } else if constexpr (std::is_integral_v<T>) {
    const auto units = static_cast<std::int64_t>(value);
    const bool fits = static_cast<T>(units) == value && (units > 0) == (value > T());
    return fits ? Operand{ExactNumber{units}} : Operand();
  } else {
    return {};
  }
}

template <class T>
  requires std::is_class_v<T>
Operand operand_of(const T& value) {
  if constexpr (Textual<T>) {
    return {std::string(value.data(), value.size())};
  } else if constexpr (Spelt<T> && sizeof(T) <= sizeof(std::int64_t)) {
    return {ExactNumber{std::get<0>(value.hmr_fields()), 1, power_of_ten(T::hmr_column().scale)}};
  } else if constexpr (requires { requires Ticks<T> && std::is_signed_v<typename T::rep>; }) {
    if constexpr (std::is_integral_v<typename T::rep> && sizeof(T) <= sizeof(std::int64_t)) {
      return {ExactNumber{std::get<0>(fields_of(value)), T::period::num, T::period::den}};
    }
  }
  return {};
}

// Returns an operand of the filter that is step number `step` of a chain of `count` steps.
template <class Steps>
Operand operand_in(const Steps& steps, int count, int step, unsigned offset) {
  if constexpr (requires { steps.before; }) {
    if (step != count - 1) return operand_in(steps.before, count - 1, step, offset);
    if constexpr (requires { steps.f.operand(offset); }) return steps.f.operand(offset);
  }
  return {};
}

}  // namespace hmr::detail
