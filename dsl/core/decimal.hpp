#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <tuple>

#include <hmr/abi/batch.hpp>
#include <hmr/abi/spelling.hpp>
#include <hmr/core/exact_integer.hpp>
#include <hmr/core/str.hpp>

namespace hmr {
namespace detail {

HMR_PORTABLE constexpr std::int64_t power_of_ten(int exponent) {
  std::int64_t power = 1;
  for (; exponent > 0; --exponent) power *= 10;
  return power;
}

HMR_PORTABLE constexpr void require_decimal_fits(bool fits) {
  require(fits, "an hmr::Decimal overflowed: it holds 18 digits, and an hmr::WideDecimal 38");
}

HMR_PORTABLE constexpr std::int64_t checked_sum(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  require_decimal_fits(!sum_overflows(a, b, sum));
  return sum;
}

HMR_PORTABLE constexpr std::int64_t checked_product(std::int64_t a, std::int64_t b) {
#ifdef __CUDA_ARCH__
  const Int128 product = Int128{a} * b;
  require_decimal_fits(product == static_cast<std::int64_t>(product));
  return static_cast<std::int64_t>(product);
#else
  std::int64_t product = 0;
  require_decimal_fits(!__builtin_mul_overflow(a, b, &product));
  return product;
#endif
}

// Halves are rounded away from zero.
HMR_PORTABLE constexpr std::int64_t rounded_quotient(std::int64_t a, std::int64_t b) {
  require(b != 0, "an hmr::Decimal was divided by zero");
  if (b == -1) return checked_product(a, b);
  const auto magnitude = [](std::int64_t x) {
    return x < 0 ? 0 - static_cast<std::uint64_t>(x) : static_cast<std::uint64_t>(x);
  };
  const bool is_half_or_more = 2 * magnitude(a % b) >= magnitude(b);
  return a / b + (!is_half_or_more ? 0 : (a < 0) == (b < 0) ? 1 : -1);
}

}  // namespace detail

// An exact number with `Scale` digits after the point. A result that does not fit stops the job.
template <int Scale>
class Decimal {
  static_assert(Scale >= 0 && Scale <= 18, "hmr::Decimal<Scale>: the scale must be from 0 to 18");

 public:
  constexpr Decimal() = default;
  template <std::integral Whole>
  HMR_PORTABLE constexpr Decimal(Whole whole)
      : units_(detail::checked_product(static_cast<std::int64_t>(whole),
                                       detail::power_of_ten(Scale))) {
    detail::require_decimal_fits((whole > 0) == (units_ > 0));
  }
  template <int Fewer>
    requires(Fewer < Scale)
  HMR_PORTABLE constexpr Decimal(Decimal<Fewer> other) : Decimal(other.template rounded<Scale>()) {}

  // `units` counts the last digit: Decimal<2>::from_units(5) is 0.05.
  HMR_PORTABLE static constexpr Decimal from_units(std::int64_t units) {
    Decimal made;
    made.units_ = units;
    return made;
  }
  [[nodiscard]] HMR_PORTABLE constexpr std::int64_t units() const { return units_; }

  // Halves are rounded away from zero.
  template <int To>
  [[nodiscard]] HMR_PORTABLE constexpr Decimal<To> rounded() const {
    return Decimal<To>::from_units(
        To >= Scale ? detail::checked_product(units_, detail::power_of_ten(To - Scale))
                    : detail::rounded_quotient(units_, detail::power_of_ten(Scale - To)));
  }
  HMR_PORTABLE constexpr explicit operator double() const {
    return static_cast<double>(units_) / static_cast<double>(detail::power_of_ten(Scale));
  }

  // An integer, or a decimal of a smaller scale, converts.
  HMR_PORTABLE friend constexpr Decimal operator+(Decimal a, Decimal b) {
    return from_units(detail::checked_sum(a.units_, b.units_));
  }
  HMR_PORTABLE friend constexpr Decimal operator-(Decimal a, Decimal b) { return a + -b; }
  HMR_PORTABLE constexpr Decimal operator-() const { return *this * -1; }
  HMR_PORTABLE constexpr Decimal& operator+=(Decimal other) { return *this = *this + other; }
  HMR_PORTABLE constexpr Decimal& operator-=(Decimal other) { return *this = *this - other; }
  HMR_PORTABLE friend constexpr bool operator==(Decimal a, Decimal b) {
    return a.units_ == b.units_;
  }
  HMR_PORTABLE friend constexpr std::strong_ordering operator<=>(Decimal a, Decimal b) {
    return a.units_ <=> b.units_;
  }

  template <int Other>
  HMR_PORTABLE constexpr Decimal<Scale + Other> operator*(Decimal<Other> other) const {
    return Decimal<Scale + Other>::from_units(detail::checked_product(units_, other.units()));
  }
  template <std::integral Whole>
  HMR_PORTABLE constexpr Decimal operator*(Whole factor) const {
    return *this * Decimal<0>(factor);
  }
  template <std::integral Whole>
  HMR_PORTABLE friend constexpr Decimal operator*(Whole factor, Decimal a) {
    return a * factor;
  }
  // Rounded to this scale.
  template <std::integral Whole>
  HMR_PORTABLE constexpr Decimal operator/(Whole divisor) const {
    return from_units(detail::rounded_quotient(units_, Decimal<0>(divisor).units()));
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      Decimal value) {
    return out << detail::decimal_text(value.units_, Scale);
  }

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(units_); }
  static constexpr detail::ColumnType hmr_column() {
    return {detail::ElementKind::kSigned,  sizeof(units_), 1, 0,
            detail::LogicalType::kDecimal, Scale};
  }
  // Digits with a point or without, after a minus sign or none. Further digits must be zeros.
  HMR_PORTABLE static constexpr std::optional<Decimal> hmr_parse(Str text) {
    const std::optional<std::int64_t> units =
        detail::decimal_units({text.data(), text.size()}, Scale, '.');
    if (!units) return std::nullopt;
    return from_units(*units);
  }

 private:
  std::int64_t units_ = 0;
};

}  // namespace hmr
