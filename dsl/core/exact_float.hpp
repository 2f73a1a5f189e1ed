// Correctly rounded decimal-to-binary conversion by long division, for devices that have no
// std::from_chars. Slow, and reached only by numbers that hmr::parse's short cut cannot take.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include <hmr/core/str.hpp>

namespace hmr::detail {

class BigUnsigned {
 public:
  HMR_PORTABLE explicit BigUnsigned(std::uint32_t value) { limbs_[0] = value; }

  HMR_PORTABLE void multiply_add(std::uint32_t factor, std::uint32_t addend) {
    std::uint64_t carry = addend;
    for (std::size_t i = 0; i < used_; ++i) {
      carry += std::uint64_t{limbs_[i]} * factor;
      limbs_[i] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
    if (carry != 0) limbs_[used_++] = static_cast<std::uint32_t>(carry);
  }

  HMR_PORTABLE bool operator<(const BigUnsigned& other) const {
    for (std::size_t i = used_ > other.used_ ? used_ : other.used_; i-- > 0;) {
      if (limbs_[i] != other.limbs_[i]) return limbs_[i] < other.limbs_[i];
    }
    return false;
  }

  // `other` is not the greater.
  HMR_PORTABLE void subtract(const BigUnsigned& other) {
    std::uint64_t borrow = 0;
    for (std::size_t i = 0; i < used_; ++i) {
      const std::uint64_t difference = std::uint64_t{limbs_[i]} - other.limbs_[i] - borrow;
      limbs_[i] = static_cast<std::uint32_t>(difference);
      borrow = difference >> 63;
    }
  }

 private:
  std::array<std::uint32_t, 128> limbs_{};  // 10^1200 fits
  std::size_t used_ = 1;
};

// The T nearest to `digits` (which may hold one point) times 10^exponent. Empty if that overflows,
// or is too small to be told from zero.
template <class T>
HMR_PORTABLE HMR_COLD std::optional<T> exact_float(Str digits, std::int64_t exponent) {
  constexpr int kDecisiveDigits = 800;  // no tie between two doubles has more
  BigUnsigned numerator(0);
  int kept = 0;
  bool dropped_nonzero = false;
  bool after_point = false;
  for (const char c : digits) {
    if (c == '.') {
      after_point = true;
      continue;
    }
    if (after_point) --exponent;
    if (kept == kDecisiveDigits) {
      ++exponent;
      dropped_nonzero |= c != '0';
    } else if (kept != 0 || c != '0') {
      numerator.multiply_add(10, static_cast<std::uint32_t>(c - '0'));
      ++kept;
    }
  }
  if (kept == 0) return T{0};
  if (kept + exponent > 310 || kept + exponent < -330) return std::nullopt;

  BigUnsigned denominator(1);
  for (; exponent > 0; --exponent) numerator.multiply_add(10, 0);
  for (; exponent < 0; ++exponent) denominator.multiply_add(10, 0);

  // Scale until the value is 2^power times a ratio in [1/2, 1), or less than that if subnormal.
  using Limits = std::numeric_limits<T>;
  int power = 0;
  for (; !(numerator < denominator); ++power) denominator.multiply_add(2, 0);
  for (numerator.multiply_add(2, 0); numerator < denominator && power > Limits::min_exponent;
       --power) {
    numerator.multiply_add(2, 0);
  }
  if (power > Limits::max_exponent) return std::nullopt;

  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  Bits mantissa = 0;
  for (int i = 0; i < Limits::digits; ++i) {
    const bool bit = !(numerator < denominator);
    if (bit) numerator.subtract(denominator);
    mantissa = mantissa << 1 | Bits{bit};
    numerator.multiply_add(2, 0);
  }
  const bool half_or_more = !(numerator < denominator);
  if (half_or_more && (denominator < numerator || dropped_nonzero || (mantissa & 1) != 0)) {
    ++mantissa;
  }
  // The mantissa's leading bit, and a carry out of it, add to the exponent field.
  const auto field = static_cast<Bits>(power - Limits::min_exponent) << (Limits::digits - 1);
  const T value = std::bit_cast<T>(static_cast<Bits>(field + mantissa));
  if (value == 0 || value > Limits::max()) return std::nullopt;
  return value;
}

}  // namespace hmr::detail
