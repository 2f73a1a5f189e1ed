// Replacements, in CUDA code, for the parts of the standard library that a GPU cannot use as they
// are.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <iterator>
#include <limits>
#include <string_view>
#include <type_traits>

#include <hmr/abi/bad_index.hpp>
#include <hmr/abi/gpu_capability.hpp>
#include <hmr/core/fail.hpp>
#include <hmr/core/span.hpp>
#include <hmr/core/str.hpp>

#ifdef __CUDACC__
#define HMR_DEVICE_DATA __device__
#else
#define HMR_DEVICE_DATA
#endif

// To nvcc, std::swap<T> and the like are constexpr, and so exist on the device, only if T's
// constructors and destructor are. It does not mind what those call, but a host compiler would.
#ifdef __CUDA_ARCH__
#define HMR_LITERAL constexpr
#else
#define HMR_LITERAL
#endif

namespace hmr {
namespace detail {

// A captured container is a view of device memory. It has the overloads of one that is not const,
// so that the user's calls mean what they did. It checks each index, since a GPU would silently
// read the neighbouring bytes.
template <class View>
struct ContainerView : View {
  using StandsForContainer = void;
  using value_type = typename View::value_type;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using reference = value_type&;
  using const_reference = const value_type&;
  using iterator = value_type*;
  using const_iterator = const value_type*;

  using View::at, View::begin, View::data, View::end;
  using View::View;

  constexpr iterator data() { return const_cast<iterator>(View::data()); }
  constexpr iterator begin() { return data(); }
  constexpr iterator end() { return data() + this->size(); }
  constexpr reference front() { return element(0, this->size()); }
  constexpr reference back() { return element(this->size() - 1, this->size()); }
  constexpr reference at(size_type index) { return const_cast<reference>(View::at(index)); }
  constexpr reference operator[](size_type index) { return element(index, indices()); }

  constexpr const_reference front() const { return element(0, this->size()); }
  constexpr const_reference back() const { return element(this->size() - 1, this->size()); }
  constexpr const_reference operator[](size_type index) const { return element(index, indices()); }

  constexpr const_iterator cbegin() const { return begin(); }
  constexpr const_iterator cend() const { return end(); }
  constexpr auto rbegin() { return std::reverse_iterator(end()); }
  constexpr auto rend() { return std::reverse_iterator(begin()); }
  constexpr auto rbegin() const { return crbegin(); }
  constexpr auto rend() const { return crend(); }
  constexpr auto crbegin() const { return std::reverse_iterator(cend()); }
  constexpr auto crend() const { return std::reverse_iterator(cbegin()); }

 private:
  // The zero that ends a string may be indexed too.
  constexpr size_type indices() const {
    return this->size() + (std::is_same_v<View, std::string_view> ? 1 : 0);
  }

  HMR_PORTABLE constexpr reference element(size_type index, size_type limit) const {
    require(index < limit, HMR_BAD_INDEX_MESSAGE);
    return const_cast<reference>(View::data()[index]);
  }
};

template <class T>
struct DeviceVector : ContainerView<Span<T>> {
  using ContainerView<Span<T>>::ContainerView;
};

struct DeviceString : ContainerView<std::string_view> {
  using ContainerView::ContainerView;

  constexpr const char* c_str() const { return data(); }  // the upload ends it with a zero

  // Exact matches, since each of the two converts to the other's base.
  template <std::same_as<Str> Text>
  HMR_PORTABLE friend constexpr bool operator==(const DeviceString& a, Text b) {
    return Str(a) == b;
  }
  template <std::same_as<Str> Text>
  HMR_PORTABLE friend constexpr std::strong_ordering operator<=>(const DeviceString& a, Text b) {
    return Str(a) <=> b;
  }
};

// A template argument that the lambdas do not look at, and that CUDA code cannot name.
struct HostOnly {};

template <class T>
struct ConstantCopy {
  T value;
};

template <class T, std::size_t N>
struct ConstantCopy<T[N]> {
  constexpr ConstantCopy(const T (&table)[N]) { assign(value, table); }
  T value[N]{};

 private:
  template <class Part>
  static constexpr void assign(Part& to, const Part& from) {
    if constexpr (std::is_array_v<Part>) {
      for (std::size_t i = 0; i < std::extent_v<Part>; ++i) assign(to[i], from[i]);
    } else {
      to = from;
    }
  }
};

// A constant that cannot itself be declared __device__: a static member, or one of a library.
template <const auto& Original>
HMR_DEVICE_DATA constexpr ConstantCopy<std::remove_cvref_t<decltype(Original)>> kOnDevice{Original};

// The functions of <cmath>, <cstdlib> and <cstring> that nvcc lacks, or drops without a word.
namespace stand_in {

template <class... Numbers>
using Real = std::conditional_t<(std::is_same_v<Numbers, float> && ...), float, double>;

template <class X, class Y>
HMR_PORTABLE Real<X, Y> hypot(X x, Y y) {
  return std::hypot(static_cast<Real<X, Y>>(x), static_cast<Real<X, Y>>(y));
}

// Scaled by the longest side, so that no square overflows.
template <class X, class Y, class Z>
HMR_PORTABLE Real<X, Y, Z> hypot(X x, Y y, Z z) {
  using T = Real<X, Y, Z>;
  const T a = std::fabs(static_cast<T>(x));
  const T b = std::fabs(static_cast<T>(y));
  const T c = std::fabs(static_cast<T>(z));
  const T longest = a < b ? (b < c ? c : b) : (a < c ? c : a);
  if (longest == 0) return 0;
  const auto share = [&](T side) { return (side / longest) * (side / longest); };
  return longest * std::sqrt(share(a) + share(b) + share(c));
}

template <class T>
HMR_PORTABLE int fpclassify(T x) {
  const Real<T> size = std::fabs(static_cast<Real<T>>(x));
  if (size != size) return FP_NAN;
  if (size == std::numeric_limits<Real<T>>::infinity()) return FP_INFINITE;
  if (size == 0) return FP_ZERO;
  return size < std::numeric_limits<Real<T>>::min() ? FP_SUBNORMAL : FP_NORMAL;
}

// clang-format off
HMR_PORTABLE bool isnormal(auto x) { return stand_in::fpclassify(x) == FP_NORMAL; }
HMR_PORTABLE bool isgreater(auto x, auto y) { return x > y; }
HMR_PORTABLE bool isgreaterequal(auto x, auto y) { return x >= y; }
HMR_PORTABLE bool isless(auto x, auto y) { return x < y; }
HMR_PORTABLE bool islessequal(auto x, auto y) { return x <= y; }
HMR_PORTABLE bool islessgreater(auto x, auto y) { return x < y || x > y; }
HMR_PORTABLE bool isunordered(auto x, auto y) { return x != x || y != y; }
// clang-format on

template <class T>
HMR_PORTABLE auto div(T a, T b) {
  decltype(std::div(a, b)) result;
  result.quot = a / b;
  result.rem = a % b;
  return result;
}

HMR_PORTABLE inline std::size_t strlen(const char* text) { return Str(text).size(); }
HMR_PORTABLE inline int strcmp(const char* a, const char* b) { return Str(a).compare(b); }

HMR_PORTABLE inline int memcmp(const void* a, const void* b, std::size_t size) {
  return Str(static_cast<const char*>(a), size).compare({static_cast<const char*>(b), size});
}

}  // namespace stand_in
}  // namespace detail

inline namespace HMR_SIDE {
template <class T>
using Collected = detail::DeviceVector<T>;
}

}  // namespace hmr

// Goes at the top of the namespace that holds the user's declarations. There `std` has the
// stand-ins above, and every other name in it means what it always does. `hmr` is opened likewise,
// in case the user has declared something in it.
// clang-format off
#define HMR_DEVICE_LIBRARY                                                                       \
  namespace hmr { using namespace ::hmr; }                                                       \
  namespace std {                                                                                \
  using namespace ::std;                                                                         \
  template <class T> using vector = ::hmr::detail::DeviceVector<T>;                              \
  using string = ::hmr::detail::DeviceString;                                                    \
  namespace own = ::hmr::detail::stand_in;                                                       \
  using own::div, own::fpclassify, own::hypot, own::isgreater, own::isgreaterequal, own::isless, \
      own::islessequal, own::islessgreater, own::isnormal, own::isunordered, own::memcmp,        \
      own::strcmp, own::strlen;                                                                  \
  }
// clang-format on
