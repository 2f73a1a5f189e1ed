// HMR's own integer arithmetic, which is exact or stops the job. Only std::uint64_t wraps around,
// so that hashes and checksums can be summed. Floating-point numbers are rounded as usual.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/core/fail.hpp>
#include <hmr/core/record.hpp>

#define HMR_SUM_OVERFLOWS \
  "a sum overflows its integer type: use a wider one, or std::uint64_t to wrap around"

namespace hmr::detail {

template <class T>
concept CheckedInteger = std::is_integral_v<T> && (std::is_signed_v<T> || sizeof(T) != 8);

// Stores the sum, wrapped around if it does not fit.
template <CheckedInteger T>
HMR_PORTABLE constexpr bool sum_overflows(T a, T b, T& sum) {
#ifdef __CUDA_ARCH__
  using Unsigned = std::make_unsigned_t<T>;
  sum = static_cast<T>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
  if constexpr (std::is_signed_v<T>) {
    return ((a ^ sum) & (b ^ sum)) < 0;
  } else {
    return sum < a;
  }
#else
  return __builtin_add_overflow(a, b, &sum);
#endif
}

template <class T>
HMR_PORTABLE constexpr T add_exactly(T a, T b) {
  if constexpr (CheckedInteger<T>) {
    T sum{};
    require(!sum_overflows(a, b, sum), HMR_SUM_OVERFLOWS);
    return sum;
  } else {
    return a + b;
  }
}

template <class T>
HMR_PORTABLE constexpr T multiply_exactly(T a, T b) {
  if constexpr (CheckedInteger<T>) {
    T product{};
    require(!__builtin_mul_overflow(a, b, &product),
            "a product overflows its integer type: use a wider one");
    return product;
  } else {
    return a * b;
  }
}

enum class Loss : std::uint8_t { kNone, kRange, kFraction };

// The worst loss that an implicit conversion from From to To can cause.
template <class From, class To>
inline constexpr Loss kLoss = Loss::kNone;
template <std::floating_point From, std::integral To>
inline constexpr Loss kLoss<From, To> = Loss::kFraction;
template <std::integral From, CheckedInteger To>
inline constexpr Loss kLoss<From, To> = std::numeric_limits<From>::digits >
                                                    std::numeric_limits<To>::digits ||
                                                (std::is_signed_v<From> && std::is_unsigned_v<To>)
                                            ? Loss::kRange
                                            : Loss::kNone;
template <template <class...> class Wrapper, class... From, class... To>
  requires(sizeof...(From) == sizeof...(To) &&
           (kIsA<Wrapper<To...>, std::pair> || kIsA<Wrapper<To...>, std::tuple> ||
            kIsA<Wrapper<To...>, std::optional>))
inline constexpr Loss kLoss<Wrapper<From...>, Wrapper<To...>> =
    ((kLoss<std::decay_t<From>, To> == Loss::kFraction) || ...) ? Loss::kFraction
    : ((kLoss<std::decay_t<From>, To> == Loss::kRange) || ...)  ? Loss::kRange
                                                                : Loss::kNone;
template <class A, class B, class C, class D>
inline constexpr Loss kLoss<std::pair<A, B>, std::tuple<C, D>> =
    kLoss<std::tuple<A, B>, std::tuple<C, D>>;
template <class From, class To>
  requires std::is_arithmetic_v<From>
inline constexpr Loss kLoss<From, std::optional<To>> = kLoss<From, To>;

// Whether every number in `value` is the same after its conversion to a To.
template <class To, class From>
HMR_PORTABLE constexpr bool converts_exactly(const From& value) {
  if constexpr (kLoss<From, To> == Loss::kNone) {
    return true;
  } else if constexpr (kIsA<From, std::optional>) {
    return !value || detail::converts_exactly<To>(*value);
  } else if constexpr (kIsA<To, std::optional>) {
    return detail::converts_exactly<typename To::value_type>(value);
  } else if constexpr (std::is_floating_point_v<From>) {
    // Both bounds are powers of two or zero, which a From holds exactly.
    const auto least = static_cast<From>(std::numeric_limits<To>::min());
    const From past = 2 * static_cast<From>(To{1} << (std::numeric_limits<To>::digits - 1));
    return value >= least && value < past && static_cast<From>(static_cast<To>(value)) == value;
  } else if constexpr (std::is_integral_v<From>) {
    const auto converted = static_cast<To>(value);
    return static_cast<From>(converted) == value && (converted > To{}) == (value > From{});
  } else {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (detail::converts_exactly<std::tuple_element_t<I, To>>(std::get<I>(value)) && ...);
    }(std::make_index_sequence<std::tuple_size_v<To>>());
  }
}

// Converts a value for an accumulator of type To, and stops the job if that would change it.
template <class To, class From>
HMR_PORTABLE constexpr To convert_exactly(const From& value) {
  require(detail::converts_exactly<To>(value),
          "a value overflows the integer type that it is accumulated in, or is not whole: give the "
          "records, or the accumulator, "
          "a wider type");
  return static_cast<To>(value);
}

// The result of f(arguments...) as a To.
template <class To, class F, class... Arguments>
HMR_PORTABLE To call_as(const F& f, Arguments&&... arguments) {
  using Result = std::decay_t<decltype(f(std::forward<Arguments>(arguments)...))>;
  if constexpr (kLoss<Result, To> == Loss::kNone) {
    return f(std::forward<Arguments>(arguments)...);
  } else {
    return detail::convert_exactly<To>(f(std::forward<Arguments>(arguments)...));
  }
}

}  // namespace hmr::detail
