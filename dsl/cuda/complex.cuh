// std::complex for CUDA code. libstdc++ builds its own on C's _Complex, whose products nvcc gets
// wrong, so this file takes the place of <complex>. The arithmetic follows g++ operation by
// operation, so that it rounds alike on every device.
#pragma once

#ifndef __CUDACC__
#include <complex>
#else
#define _GLIBCXX_COMPLEX 1

#include <cmath>
#include <limits>
#include <type_traits>

#include <hmr/core/portable.hpp>

namespace std {
inline namespace device_side {

template <class T>
class complex {
 public:
  using value_type = T;

  HMR_PORTABLE constexpr complex(const T& real = T(), const T& imag = T()) : parts_{real, imag} {}
  template <class U>
  HMR_PORTABLE constexpr explicit(sizeof(U) > sizeof(T)) complex(const complex<U>& z)
      : complex(static_cast<T>(z.real()), static_cast<T>(z.imag())) {}

  HMR_PORTABLE constexpr T real() const { return parts_[0]; }
  HMR_PORTABLE constexpr T imag() const { return parts_[1]; }
  HMR_PORTABLE constexpr void real(T value) { parts_[0] = value; }
  HMR_PORTABLE constexpr void imag(T value) { parts_[1] = value; }

  HMR_PORTABLE constexpr complex& operator=(const T& x) { return assign(x, T()); }
  HMR_PORTABLE constexpr complex& operator+=(const T& x) { return assign(real() + x, imag()); }
  HMR_PORTABLE constexpr complex& operator-=(const T& x) { return assign(real() - x, imag()); }
  HMR_PORTABLE constexpr complex& operator*=(const T& x) { return assign(real() * x, imag() * x); }
  HMR_PORTABLE constexpr complex& operator/=(const T& x) { return assign(real() / x, imag() / x); }

  template <class U>
  HMR_PORTABLE constexpr complex& operator=(const complex<U>& z) {
    return assign(z.real(), z.imag());
  }
  template <class U>
  HMR_PORTABLE constexpr complex& operator+=(const complex<U>& z) {
    return assign(real() + z.real(), imag() + z.imag());
  }
  template <class U>
  HMR_PORTABLE constexpr complex& operator-=(const complex<U>& z) {
    return assign(real() - z.real(), imag() - z.imag());
  }
  template <class U>
  HMR_PORTABLE constexpr complex& operator*=(const complex<U>& z) {
    return *this = product(*this, complex(z));
  }
  template <class U>
  HMR_PORTABLE constexpr complex& operator/=(const complex<U>& z) {
    return *this = quotient(*this, complex(z));
  }

 private:
  static constexpr T kInfinity = numeric_limits<T>::infinity();

  HMR_PORTABLE constexpr complex& assign(T real, T imag) {
    parts_[0] = real;
    parts_[1] = imag;
    return *this;
  }

  HMR_PORTABLE static constexpr T size_of(T x) { return x < 0 ? -x : x; }
  HMR_PORTABLE constexpr bool is_all_nan() const { return real() != real() && imag() != imag(); }
  HMR_PORTABLE constexpr bool is_infinite() const {
    return size_of(real()) == kInfinity || size_of(imag()) == kInfinity;
  }
  HMR_PORTABLE constexpr bool is_finite() const {
    return size_of(real()) < kInfinity && size_of(imag()) < kInfinity;
  }

  // The direction of an infinite number, with parts of 0 or 1. Of any other it drops only NaNs.
  HMR_PORTABLE complex direction() const {
    const auto part = [&](T x) {
      if (is_infinite()) return T(::copysign(size_of(x) == kInfinity ? 1.0 : 0.0, double(x)));
      return x != x ? T() : x;
    };
    return {part(real()), part(imag())};
  }

  HMR_PORTABLE static constexpr complex plain_product(complex a, complex b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }

  // As in C's annex G, an infinity times a number is infinite, even where the formula gives NaNs.
  HMR_PORTABLE static constexpr complex product(complex a, complex b) {
    complex result = plain_product(a, b);
    if (!result.is_all_nan() || (!a.is_infinite() && !b.is_infinite())) return result;
    return plain_product(a.direction(), b.direction()) *= T(kInfinity);
  }

  // Floats are divided as doubles. Doubles take Smith's method, so that no square overflows.
  HMR_PORTABLE static constexpr complex plain_quotient(complex x, complex y) {
    if constexpr (is_same_v<T, float> || is_integral_v<T>) {
      using Wide = conditional_t<is_integral_v<T>, T, double>;
      const Wide a = x.real(), b = x.imag(), c = y.real(), d = y.imag();
      return {T((a * c + b * d) / (c * c + d * d)), T((b * c - a * d) / (c * c + d * d))};
    } else {
      if (size_of(y.real()) < size_of(y.imag())) {
        x = {x.imag(), -x.real()};
        y = {y.imag(), -y.real()};
      }
      constexpr T kTiny = numeric_limits<T>::epsilon();
      const T scale = size_of(y.real()) >= numeric_limits<T>::max() / 2 ? T(0.5)
                      : size_of(y.real()) < kTiny                       ? 1 / kTiny
                                                                        : T(1);
      const T a = scale * x.real(), b = scale * x.imag();
      const T c = scale * y.real(), d = scale * y.imag();
      const T ratio = d / c;
      const T divisor = d * ratio + c;
      if (size_of(ratio) <= numeric_limits<T>::min()) {
        return {(a + d * (b / c)) / divisor, (b - d * (a / c)) / divisor};
      }
      return {(b * ratio + a) / divisor, (b - a * ratio) / divisor};
    }
  }

  HMR_PORTABLE static constexpr complex quotient(complex x, complex y) {
    const complex result = plain_quotient(x, y);
    if (!result.is_all_nan()) return result;
    if (y.real() == 0 && y.imag() == 0) return x *= T(::copysign(HUGE_VAL, double(y.real())));
    if (x.is_infinite() && y.is_finite()) {
      return plain_product(x.direction(), {y.real(), -y.imag()}) *= T(kInfinity);
    }
    if (!y.is_infinite() || !x.is_finite()) return result;
    return plain_product(x, complex(y.real(), -y.imag()).direction()) *= T();
  }

  T parts_[2];
};

// clang-format off
#define HMR_COMPLEX_OPERATOR(op)                                                                   \
  template <class T> HMR_PORTABLE constexpr complex<T>                                             \
  operator op(const complex<T>& a, const complex<T>& b) { return complex<T>(a) op##= b; }          \
  template <class T> HMR_PORTABLE constexpr complex<T>                                             \
  operator op(const complex<T>& a, const T& b) { return complex<T>(a) op##= b; }
HMR_COMPLEX_OPERATOR(+) HMR_COMPLEX_OPERATOR(-) HMR_COMPLEX_OPERATOR(*) HMR_COMPLEX_OPERATOR(/)
#undef HMR_COMPLEX_OPERATOR

#define HMR_OF_COMPLEX template <class T> HMR_PORTABLE constexpr
HMR_OF_COMPLEX complex<T> operator+(const complex<T>& z) { return z; }
HMR_OF_COMPLEX complex<T> operator-(const complex<T>& z) { return {-z.real(), -z.imag()}; }
HMR_OF_COMPLEX complex<T> operator+(const T& x, const complex<T>& z) { return z + x; }
HMR_OF_COMPLEX complex<T> operator-(const T& x, const complex<T>& z) { return -z + x; }
HMR_OF_COMPLEX complex<T> operator*(const T& x, const complex<T>& z) { return z * x; }
HMR_OF_COMPLEX complex<T> operator/(const T& x, const complex<T>& z) { return complex<T>(x) / z; }
HMR_OF_COMPLEX bool operator==(const complex<T>& a, const complex<T>& b) {
  return a.real() == b.real() && a.imag() == b.imag();
}
HMR_OF_COMPLEX bool operator==(const complex<T>& z, const T& x) { return z == complex<T>(x); }

HMR_OF_COMPLEX T real(const complex<T>& z) { return z.real(); }
HMR_OF_COMPLEX T imag(const complex<T>& z) { return z.imag(); }
HMR_OF_COMPLEX T norm(const complex<T>& z) { return z.real() * z.real() + z.imag() * z.imag(); }
HMR_OF_COMPLEX complex<T> conj(const complex<T>& z) { return {z.real(), -z.imag()}; }
#undef HMR_OF_COMPLEX
// clang-format on

}  // namespace device_side

inline namespace literals {
inline namespace complex_literals {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wliteral-suffix"
#pragma nv_diagnostic push
#pragma nv_diag_suppress 2506, 20208  // the suffixes are the standard's, and take a long double
// clang-format off
consteval complex<double> operator""i(long double x) { return {0, double(x)}; }
consteval complex<double> operator""i(unsigned long long x) { return {0, double(x)}; }
consteval complex<float> operator""if(long double x) { return {0, float(x)}; }
consteval complex<float> operator""if(unsigned long long x) { return {0, float(x)}; }
// clang-format on
#pragma nv_diagnostic pop
#pragma GCC diagnostic pop
}  // namespace complex_literals
}  // namespace literals
}  // namespace std

#include <hmr/cuda/complex_functions.cuh>
#endif
