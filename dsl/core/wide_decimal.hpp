// hmr::WideDecimal, in which sums of decimals are kept.
#pragma once

#include <array>
#include <compare>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <tuple>

#include <hmr/core/decimal.hpp>

namespace hmr {

template <int Scale>
class WideDecimal;

namespace detail {

// The digits after the point of a type that mixes with decimals, and -1 for any other.
template <class T>
inline constexpr int kScaleOf = std::integral<T> ? 0 : -1;
template <int Scale>
inline constexpr int kScaleOf<Decimal<Scale>> = Scale;
template <int Scale>
inline constexpr int kScaleOf<WideDecimal<Scale>> = Scale;

template <class T>
inline constexpr bool kIsDecimal = kScaleOf<T> >= 0 && !std::is_integral_v<T>;

template <class T>
inline constexpr bool kIsNumber = std::is_arithmetic_v<T> || kIsDecimal<T>;

template <class T>
inline constexpr bool kIsWide = false;
template <int Scale>
inline constexpr bool kIsWide<WideDecimal<Scale>> = true;

// The operands of an operation that is done in 128 bits.
template <class A, class B>
concept WideOperands = (kIsWide<A> || kIsWide<B>) && kScaleOf<A> >= 0 && kScaleOf<B> >= 0;

template <class A, class B>
using CommonWide = WideDecimal<(kScaleOf<A> > kScaleOf<B> ? kScaleOf<A> : kScaleOf<B>)>;

HMR_PORTABLE constexpr Int128 checked_wide(Int128 units) {
  // The upper word alone nearly always decides.
  constexpr auto kSafeWord = static_cast<std::uint64_t>(kMostWideUnits >> 64) - 1;
  require(static_cast<std::uint64_t>(units >> 64) + kSafeWord <= 2 * kSafeWord ||
              (units >= -kMostWideUnits && units <= kMostWideUnits),
          "an hmr::WideDecimal overflowed: it holds 38 digits");
  return units;
}

HMR_PORTABLE constexpr Int128 checked_wide_product(Int128 a, Int128 b) {
  const bool are_narrow = a == static_cast<std::int64_t>(a) && b == static_cast<std::int64_t>(b);
  if (are_narrow || b == 0) return checked_wide(a * b);
  const Int128 most = kMostWideUnits / (b < 0 ? -b : b);
  return checked_wide(a >= -most && a <= most ? a * b : kMostWideUnits + 1);
}

// Halves are rounded away from zero.
HMR_PORTABLE constexpr Int128 rounded_wide_quotient(Int128 a, Int128 b) {
  require(b != 0, "an hmr::WideDecimal was divided by zero");
  const auto magnitude = [](Int128 x) { return x < 0 ? -x : x; };
  const bool is_half_or_more = magnitude(a % b) >= magnitude(b) - magnitude(a % b);
  return a / b + (!is_half_or_more ? 0 : (a < 0) == (b < 0) ? 1 : -1);
}

}  // namespace detail

// An exact number of 38 digits, `Scale` of them after the point. It mixes with integers and
// Decimals, and converts to a Decimal if it fits. A result that does not fit stops the job.
template <int Scale>
class WideDecimal {
  static_assert(Scale >= 0 && Scale <= 18,
                "hmr::WideDecimal<Scale>: the scale must be from 0 to 18");

 public:
  constexpr WideDecimal() = default;

  template <class Number>
    requires(detail::kScaleOf<Number> >= 0 && detail::kScaleOf<Number> <= Scale)
  HMR_PORTABLE constexpr WideDecimal(Number number) {
    constexpr std::int64_t kFactor = detail::power_of_ten(Scale - detail::kScaleOf<Number>);
    if constexpr (std::integral<Number>) {
      set(detail::checked_wide_product(number, kFactor));
    } else if constexpr (detail::kIsWide<Number>) {
      set(detail::checked_wide_product(number.wide_units(), kFactor));
    } else {
      set(detail::Int128{number.units()} * kFactor);
    }
  }

  // `units` counts the last digit.
  HMR_PORTABLE static constexpr WideDecimal from_units(detail::Int128 units) {
    WideDecimal made;
    made.set(detail::checked_wide(units));
    return made;
  }
  [[nodiscard]] HMR_PORTABLE constexpr detail::Int128 wide_units() const {
    return detail::Int128{static_cast<std::int64_t>(words_[1])} << 64 | words_[0];
  }
  [[nodiscard]] HMR_PORTABLE constexpr std::int64_t units() const {
    detail::require_decimal_fits(wide_units() == static_cast<std::int64_t>(words_[0]));
    return static_cast<std::int64_t>(words_[0]);
  }

  // Halves are rounded away from zero.
  template <int To>
  [[nodiscard]] HMR_PORTABLE constexpr WideDecimal<To> rounded() const {
    if constexpr (To >= Scale) {
      return *this;
    } else {
      return WideDecimal<To>::from_units(
          detail::rounded_wide_quotient(wide_units(), detail::power_of_ten(Scale - To)));
    }
  }

  template <int To>
    requires(To >= Scale)
  HMR_PORTABLE constexpr operator Decimal<To>() const {
    return Decimal<Scale>::from_units(units());
  }
  HMR_PORTABLE constexpr explicit operator double() const {
    return static_cast<double>(wide_units()) / static_cast<double>(detail::power_of_ten(Scale));
  }

  HMR_PORTABLE constexpr WideDecimal operator-() const { return from_units(-wide_units()); }
  HMR_PORTABLE constexpr WideDecimal& operator-=(WideDecimal other) { return *this += -other; }
  HMR_PORTABLE constexpr WideDecimal& operator+=(WideDecimal other) {
    // A sum that wraps around lies beyond 38 digits too.
    return *this = from_units(static_cast<detail::Int128>(
               static_cast<detail::Uint128>(wide_units()) + other.wide_units()));
  }

  // Rounded to this scale.
  template <std::integral Whole>
  HMR_PORTABLE constexpr WideDecimal operator/(Whole divisor) const {
    return from_units(detail::rounded_wide_quotient(wide_units(), divisor));
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      WideDecimal value) {
    return out << detail::decimal_text(value.wide_units(), Scale);
  }

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(words_); }
  // The nearest 64-bit integer to its units, by which most sorts need not compare further.
  [[nodiscard]] HMR_PORTABLE constexpr std::int64_t hmr_prefix() const {
    const detail::Int128 all = wide_units();
    return all > INT64_MAX ? INT64_MAX : all < INT64_MIN ? INT64_MIN : units();
  }
  static constexpr detail::ColumnType hmr_column() {
    return {detail::ElementKind::kSigned,  sizeof(words_), 1, 0,
            detail::LogicalType::kDecimal, Scale};
  }
  HMR_PORTABLE static constexpr std::optional<WideDecimal> hmr_parse(Str text) {
    const auto units =
        detail::decimal_units<detail::Int128>({text.data(), text.size()}, Scale, '.');
    if (!units) return std::nullopt;
    return from_units(*units);
  }

 private:
  HMR_PORTABLE constexpr void set(detail::Int128 units) {
    words_ = {static_cast<std::uint64_t>(units), static_cast<std::uint64_t>(units >> 64)};
  }

  // The lower word comes first. An __int128 is no arithmetic type under -std=c++20.
  std::array<std::uint64_t, 2> words_{};
};

// These take their operands as they are, since each kind of decimal converts to the other.
template <class A, class B>
  requires detail::WideOperands<A, B>
HMR_PORTABLE constexpr detail::CommonWide<A, B> operator+(A a, B b) {
  return detail::CommonWide<A, B>(a) += b;
}

template <class A, class B>
  requires detail::WideOperands<A, B>
HMR_PORTABLE constexpr detail::CommonWide<A, B> operator-(A a, B b) {
  return detail::CommonWide<A, B>(a) -= b;
}

template <class A, class B>
  requires detail::WideOperands<A, B>
HMR_PORTABLE constexpr WideDecimal<detail::kScaleOf<A> + detail::kScaleOf<B>> operator*(A a, B b) {
  return WideDecimal<detail::kScaleOf<A> + detail::kScaleOf<B>>::from_units(
      detail::checked_wide_product(WideDecimal<detail::kScaleOf<A>>(a).wide_units(),
                                   WideDecimal<detail::kScaleOf<B>>(b).wide_units()));
}

template <class A, class B>
  requires detail::WideOperands<A, B>
HMR_PORTABLE constexpr std::strong_ordering operator<=>(A a, B b) {
  using Common = detail::CommonWide<A, B>;
  const detail::Int128 left = Common(a).wide_units();
  const detail::Int128 right = Common(b).wide_units();
  return int{left > right} <=> int{left < right};
}

template <class A, class B>
  requires detail::WideOperands<A, B>
HMR_PORTABLE constexpr bool operator==(A a, B b) {
  return (a <=> b) == 0;
}

}  // namespace hmr
