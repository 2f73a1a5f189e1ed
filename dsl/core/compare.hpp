// Equality and order of keys. Both go field by field, except that a struct's own < is obeyed.
// NaNs are equal to each other and greater than every number.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include <hmr/core/record.hpp>

namespace hmr::detail {

template <class T>
concept OrdersItself =
    std::is_class_v<T> && !Run<T> && !Container<T> && !Array<T> && !Optional<T> &&
    !kIsA<T, std::pair> && !kIsA<T, std::tuple> && requires(const T& a) { a < a; };

enum class Comparing : std::uint8_t { kForEquality, kForOrder };

// Negative, zero or positive.
template <Comparing Purpose, class T>
HMR_PORTABLE int compare_keys(const T& a, const T& b) {
  if constexpr (Scalar<T>) {
    if constexpr (std::is_floating_point_v<T>) {
      if (is_nan(a) || is_nan(b)) return int{is_nan(a)} - int{is_nan(b)};
    }
    if constexpr (Purpose == Comparing::kForEquality) return a == b ? 0 : 1;
    return int{b < a} - int{a < b};
  } else if constexpr (Textual<T>) {
    return Str(a.data(), a.size()).compare(Str(b.data(), b.size()));
  } else if constexpr (Run<T> || Container<T> || Array<T>) {
    auto left = std::begin(a);
    auto right = std::begin(b);
    for (; left != std::end(a) && right != std::end(b); ++left, ++right) {
      if (const int order = compare_keys<Purpose>(*left, *right); order != 0) return order;
    }
    return int{left != std::end(a)} - int{right != std::end(b)};
  } else if constexpr (Optional<T>) {
    return a && b ? compare_keys<Purpose>(*a, *b) : int{a.has_value()} - int{b.has_value()};
  } else if constexpr (Purpose == Comparing::kForOrder && OrdersItself<T>) {
    return a < b ? -1 : int{b < a};
  } else {
    const auto left = key_fields_of(a);
    const auto right = key_fields_of(b);
    int order = 0;
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (void)(((order = compare_keys<Purpose>(std::get<I>(left), std::get<I>(right))) == 0) && ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(left)>>());
    return order;
  }
}

template <class T>
HMR_PORTABLE bool equal_keys(const T& a, const T& b) {
  return compare_keys<Comparing::kForEquality>(a, b) == 0;
}

// Whether keys with the same order_prefix are equal.
template <class T>
inline constexpr bool kPrefixIsExact = Scalar<T> && sizeof(T) <= sizeof(std::uint64_t);

// A word that is never ordered against its key, so that sorting mostly compares words.
template <class T>
HMR_PORTABLE std::uint64_t order_prefix(const T& key) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  if constexpr (std::is_enum_v<T>) {
    return order_prefix(static_cast<std::underlying_type_t<T>>(key));
  } else if constexpr (std::is_floating_point_v<T>) {
    if (is_nan(key)) return UINT64_MAX;
    const auto bits = std::bit_cast<std::uint64_t>(key == 0 ? 0.0 : static_cast<double>(key));
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  } else if constexpr (kPrefixIsExact<T>) {
    return static_cast<std::uint64_t>(key) ^ (std::is_signed_v<T> ? kSign : 0);
  } else if constexpr (Textual<T>) {
    std::uint64_t prefix = 0;
    for (std::size_t i = 0; i < 8; ++i) {
      prefix = prefix << 8 | (i < key.size() ? static_cast<unsigned char>(key[i]) : 0U);
    }
    return prefix;
  } else {
    if constexpr (!Scalar<T> && !Run<T> && !Container<T> && !Array<T> && !Optional<T> &&
                  !OrdersItself<T>) {
      if constexpr (std::tuple_size_v<decltype(key_fields_of(key))> != 0) {
        return order_prefix(std::get<0>(key_fields_of(key)));
      }
    }
    return 0;
  }
}

}  // namespace hmr::detail
