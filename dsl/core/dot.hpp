// Sums over the elements of two rows. Each adds the same terms in the same order on every device.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include <hmr/core/exact_integer.hpp>
#include <hmr/core/span.hpp>

namespace hmr {
namespace detail {

// Adds the upper half of the first 2 * Half sums to the lower, and so on. Whatever terms are left
// join as soon as they fill the sums.
template <std::size_t Half, class T, std::size_t N, class Term>
HMR_PORTABLE T fold_sums(const std::array<T, N>& sums, std::size_t next, std::size_t count,
                         const Term& term) {
  std::array<T, Half> folded;
#pragma omp simd
  for (std::size_t i = 0; i < Half; ++i) folded[i] = sums[i] + sums[i + Half];
  if (count - next >= Half) {
#pragma omp simd
    for (std::size_t i = 0; i < Half; ++i) folded[i] += term(next + i);
    next += Half;
  }
  if constexpr (Half == 1) {
    return folded[0];
  } else {
    return detail::fold_sums<Half / 2>(folded, next, count, term);
  }
}

// Separate sums fill a vector register, and hide the latency of an addition.
template <class T, class Term>
HMR_PORTABLE T sum_of_terms(std::size_t count, const Term& term) {
  constexpr std::size_t kSums = 64 / sizeof(T);
  std::array<T, kSums> sums{};
  std::size_t next = 0;
  for (; count - next >= kSums; next += kSums) {
#pragma omp simd
    for (std::size_t i = 0; i < kSums; ++i) sums[i] += term(next + i);
  }
  return detail::fold_sums<kSums / 2>(sums, next, count, term);
}

template <class A, class B>
using ProductOf = decltype(*std::declval<const A&>().data() * *std::declval<const B&>().data());

// The sum over i of left(i) * right(i), for rows of integers. Elements of one or two bytes cannot
// overflow a sum of 64 bits, which is therefore checked only at its end.
template <class T, bool AreSmall, class Left, class Right>
HMR_PORTABLE T exact_sum_of_products(std::size_t count, const Left& left, const Right& right) {
  if constexpr (AreSmall) {
    return detail::convert_exactly<T>(detail::sum_of_terms<std::int64_t>(
        count, [&](std::size_t i) { return std::int64_t{left(i)} * right(i); }));
  } else {
    T sum = 0;
    for (std::size_t i = 0; i < count; ++i) {
      sum = add_exactly(
          sum, multiply_exactly(convert_exactly<T>(left(i)), convert_exactly<T>(right(i))));
    }
    return sum;
  }
}

}  // namespace detail

// Argument-dependent lookup does not see in here, so a program's own `dot` is never displaced.
namespace detail::by_name {

// A row is a Span, a std::vector or a std::array of numbers.
template <class A, class B>
HMR_PORTABLE detail::ProductOf<A, B> dot(const A& a, const B& b) {
  detail::require(a.size() == b.size(), "hmr::dot: the rows differ in width");
  using T = detail::ProductOf<A, B>;
  const auto* const x = a.data();
  const auto* const y = b.data();
  if constexpr (detail::CheckedInteger<T>) {
    return detail::exact_sum_of_products<T, sizeof(*x) <= 2 && sizeof(*y) <= 2>(
        a.size(), [x](std::size_t i) { return x[i]; }, [y](std::size_t i) { return y[i]; });
  } else {
    return detail::sum_of_terms<T>(a.size(), [x, y](std::size_t i) { return x[i] * y[i]; });
  }
}

template <class A, class B>
HMR_PORTABLE detail::ProductOf<A, B> squared_distance(const A& a, const B& b) {
  detail::require(a.size() == b.size(), "hmr::squared_distance: the rows differ in width");
  using T = detail::ProductOf<A, B>;
  const auto* const x = a.data();
  const auto* const y = b.data();
  if constexpr (detail::CheckedInteger<T>) {
    // Without a sign, the distance between any two Ts is exact.
    const auto gap = [x, y](std::size_t i) {
      using Unsigned = std::make_unsigned_t<T>;
      const T from = detail::convert_exactly<T>(x[i]);
      const T to = detail::convert_exactly<T>(y[i]);
      return from < to ? Unsigned(to) - Unsigned(from) : Unsigned(from) - Unsigned(to);
    };
    return detail::exact_sum_of_products < T,
           sizeof(*x) <= 2 && sizeof(*y) <= 2 > (a.size(), gap, gap);
  } else {
    return detail::sum_of_terms<T>(a.size(),
                                   [x, y](std::size_t i) { return (x[i] - y[i]) * (x[i] - y[i]); });
  }
}

}  // namespace detail::by_name

using namespace detail::by_name;

}  // namespace hmr
