// What the containers that a lambda captures are in CUDA code: read-only views of device memory.
#pragma once

#include <cstddef>

#include <hmr/core/span.hpp>
#include <hmr/core/str.hpp>

namespace hmr {
namespace detail {

template <class T>
struct DeviceVector : Span<T> {
  using Span<T>::Span;
  using size_type = std::size_t;
};

struct DeviceString : Str {
  using Str::Str;
  using size_type = std::size_t;
  [[nodiscard]] HMR_PORTABLE std::size_t length() const { return size(); }
};

}  // namespace detail

inline namespace HMR_SIDE {
template <class T>
using Collected = detail::DeviceVector<T>;
}

}  // namespace hmr

// Goes at the top of the namespace that holds the user's declarations. There, `std::vector` and
// `std::string` then name the views, and every other name in `std` means what it always does.
// `hmr` is opened likewise, in case the user has declared something in it.
#define HMR_DEVICE_LIBRARY                       \
  namespace hmr {                                \
  using namespace ::hmr;                         \
  }                                              \
  namespace std {                                \
  using namespace ::std;                         \
  template <class T>                             \
  using vector = ::hmr::detail::DeviceVector<T>; \
  using string = ::hmr::detail::DeviceString;    \
  }                                              \
  using std::string;                             \
  using std::vector;
