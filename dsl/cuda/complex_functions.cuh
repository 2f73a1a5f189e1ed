// The elementary functions of <complex>, for <hmr/cuda/complex.cuh>. They keep the signs of zeros
// on branch cuts. The inverse functions are Kahan's, from "Branch cuts for complex elementary
// functions".
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#define HMR_OF_COMPLEX \
  template <class T>   \
  HMR_PORTABLE

namespace std {
inline namespace device_side {

HMR_OF_COMPLEX T abs(const complex<T>& z) { return std::hypot(z.real(), z.imag()); }
HMR_OF_COMPLEX T arg(const complex<T>& z) { return std::atan2(z.imag(), z.real()); }

HMR_OF_COMPLEX complex<T> polar(const T& radius, const T& angle = T()) {
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

HMR_OF_COMPLEX complex<T> proj(const complex<T>& z) {
  if (!std::isinf(z.real()) && !std::isinf(z.imag())) return z;
  return {numeric_limits<T>::infinity(), std::copysign(T(), z.imag())};
}

HMR_OF_COMPLEX complex<T> exp(const complex<T>& z) {
  if (z.imag() == 0) return {std::exp(z.real()), z.imag()};
  return polar(std::exp(z.real()), z.imag());
}

// Near the unit circle, the logarithm of the rounded modulus would lose most of its digits.
HMR_OF_COMPLEX complex<T> log(const complex<T>& z) {
  const T longer = std::fmax(std::fabs(z.real()), std::fabs(z.imag()));
  const T shorter = std::fmin(std::fabs(z.real()), std::fabs(z.imag()));
  const T radius = abs(z);
  if (!(radius > T(0.7) && radius < T(1.5))) return {std::log(radius), arg(z)};
  return {std::log1p(std::fma(shorter, shorter, (longer - 1) * (longer + 1))) / 2, arg(z)};
}

HMR_OF_COMPLEX complex<T> log10(const complex<T>& z) { return log(z) / std::log(T(10)); }

HMR_OF_COMPLEX complex<T> sqrt(const complex<T>& z) {
  if (std::isinf(z.imag())) return {numeric_limits<T>::infinity(), z.imag()};
  if (z == T()) return {T(), z.imag()};
  const T longer = std::sqrt(abs(z) / 2 + std::fabs(z.real()) / 2);
  const T shorter = std::fabs(z.imag()) / (2 * longer);
  return {z.real() >= 0 ? longer : shorter,
          std::copysign(z.real() >= 0 ? shorter : longer, z.imag())};
}

HMR_OF_COMPLEX complex<T> sinh(const complex<T>& z) {
  if (z.imag() == 0) return {std::sinh(z.real()), z.imag()};
  return {std::sinh(z.real()) * std::cos(z.imag()), std::cosh(z.real()) * std::sin(z.imag())};
}

HMR_OF_COMPLEX complex<T> cosh(const complex<T>& z) {
  if (z.imag() == 0) return {std::cosh(z.real()), std::copysign(T(1), z.real()) * z.imag()};
  return {std::cosh(z.real()) * std::cos(z.imag()), std::sinh(z.real()) * std::sin(z.imag())};
}

HMR_OF_COMPLEX complex<T> tanh(const complex<T>& z) {
  constexpr T kSaturated = 20;  // from here on, the real part rounds to 1
  const T sine = std::sin(z.imag());
  const T cosine = std::cos(z.imag());
  if (std::fabs(z.real()) > kSaturated) {
    return {std::copysign(T(1), z.real()), 4 * sine * cosine * std::exp(-2 * std::fabs(z.real()))};
  }
  const T growth = std::sinh(z.real());
  return complex<T>(growth * std::cosh(z.real()), sine * cosine) /
         (growth * growth + cosine * cosine);
}

HMR_OF_COMPLEX complex<T> acos(const complex<T>& z) {
  const complex<T> below = sqrt(T(1) - z);
  const complex<T> above = sqrt(T(1) + z);
  return {2 * std::atan2(below.real(), above.real()),
          std::asinh(above.real() * below.imag() - above.imag() * below.real())};
}

HMR_OF_COMPLEX complex<T> asin(const complex<T>& z) {
  const complex<T> below = sqrt(T(1) - z);
  const complex<T> above = sqrt(T(1) + z);
  return {std::atan2(z.real(), below.real() * above.real() - below.imag() * above.imag()),
          std::asinh(below.real() * above.imag() - below.imag() * above.real())};
}

HMR_OF_COMPLEX complex<T> acosh(const complex<T>& z) {
  const complex<T> below = sqrt(z - T(1));
  const complex<T> above = sqrt(z + T(1));
  return {std::asinh(below.real() * above.real() + below.imag() * above.imag()),
          2 * std::atan2(below.imag(), above.real())};
}

HMR_OF_COMPLEX complex<T> atanh(const complex<T>& z) {
  const T x = std::fabs(z.real());
  const T y = z.imag();
  return {std::copysign(std::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, z.real()),
          std::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

// The other functions are those above, turned by a right angle.
// clang-format off
HMR_OF_COMPLEX complex<T> hmr_times_i(const complex<T>& z) { return {-z.imag(), z.real()}; }
HMR_OF_COMPLEX complex<T> hmr_over_i(const complex<T>& z) { return {z.imag(), -z.real()}; }
HMR_OF_COMPLEX complex<T> sin(const complex<T>& z) { return hmr_over_i(sinh(hmr_times_i(z))); }
HMR_OF_COMPLEX complex<T> cos(const complex<T>& z) { return cosh(hmr_times_i(z)); }
HMR_OF_COMPLEX complex<T> tan(const complex<T>& z) { return hmr_over_i(tanh(hmr_times_i(z))); }
HMR_OF_COMPLEX complex<T> atan(const complex<T>& z) { return hmr_over_i(atanh(hmr_times_i(z))); }
HMR_OF_COMPLEX complex<T> asinh(const complex<T>& z) { return hmr_over_i(asin(hmr_times_i(z))); }
// clang-format on

HMR_OF_COMPLEX complex<T> pow(complex<T> base, int exponent) {
  unsigned left = exponent < 0 ? 0 - static_cast<unsigned>(exponent) : exponent;
  complex<T> power = left % 2 != 0 ? base : complex<T>(1);
  while ((left /= 2) != 0) {
    base *= base;
    if (left % 2 != 0) power *= base;
  }
  return exponent < 0 ? complex<T>(1) / power : power;
}

HMR_OF_COMPLEX complex<T> pow(const complex<T>& base, const complex<T>& exponent) {
  return base == T() && exponent.real() > 0 ? complex<T>() : exp(exponent * log(base));
}

HMR_OF_COMPLEX complex<T> pow(const complex<T>& base, const T& exponent) {
  if (base.imag() == 0 && base.real() > 0) return std::pow(base.real(), exponent);
  const complex<T> logarithm = log(base);
  return polar(std::exp(exponent * logarithm.real()), exponent * logarithm.imag());
}

HMR_OF_COMPLEX complex<T> pow(const T& base, const complex<T>& exponent) {
  if (!(base > 0)) return pow(complex<T>(base), exponent);
  return polar(std::pow(base, exponent.real()), exponent.imag() * std::log(base));
}

// A real argument counts as a complex one, and an integer as a double.
template <class T>
  requires is_arithmetic_v<T>
using hmr_real = conditional_t<is_integral_v<T>, double, T>;

template <class T, class U, class Both = decltype(hmr_real<T>() + hmr_real<U>())>
HMR_PORTABLE complex<Both> pow(const complex<T>& base, const U& exponent)
  requires(!is_same_v<T, U> && !is_same_v<U, int>)
{
  return pow(complex<Both>(base), Both(exponent));
}
template <class T, class U, class Both = decltype(hmr_real<T>() + hmr_real<U>())>
HMR_PORTABLE complex<Both> pow(const T& base, const complex<U>& exponent)
  requires(!is_same_v<T, U>)
{
  return pow(Both(base), complex<Both>(exponent));
}

// clang-format off
HMR_OF_COMPLEX constexpr hmr_real<T> real(T x) { return x; }
HMR_OF_COMPLEX constexpr hmr_real<T> imag(T /*x*/) { return 0; }
HMR_OF_COMPLEX constexpr hmr_real<T> norm(T x) { return hmr_real<T>(x) * x; }
HMR_OF_COMPLEX constexpr complex<hmr_real<T>> conj(T x) { return conj(complex<hmr_real<T>>(x)); }
HMR_OF_COMPLEX hmr_real<T> arg(T x) { return arg(complex<hmr_real<T>>(x)); }
// clang-format on

}  // namespace device_side
}  // namespace std

#undef HMR_OF_COMPLEX
