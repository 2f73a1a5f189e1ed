// Equality and order of keys. Both compare field by field, unless a struct has its own operator<.
// NaNs are equal to each other and greater than every number.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include <hmr/core/hash.hpp>
#include <hmr/core/record.hpp>

namespace hmr {

// A key, or a part of one, that sorts from the greatest down.
template <class T>
struct Descending {
  T value;

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(value); }
};
template <class T>
Descending(T) -> Descending<T>;

}  // namespace hmr

namespace hmr::detail {

template <class T>
concept OrdersItself =
    std::is_class_v<T> && !Run<T> && !Container<T> && !Array<T> && !Optional<T> &&
    !kIsA<T, std::pair> && !kIsA<T, std::tuple> && (requires(const T& a) { a < a; } || requires(T& a) { a.operator<(a); } || requires(T& a) { a.operator<=>(a); } || requires(T& a) { operator<(a, a); });

enum class Comparing : std::uint8_t { kForEquality, kForOrder };

// Negative, zero or positive.
template <Comparing Purpose, class T>
HMR_PORTABLE int compare_keys(const T& a, const T& b);

// As if their elements were sorted.
template <Comparing Purpose, Unordered T>
int compare_unordered(const T& a, const T& b) {
  using Element = typename T::value_type;
  if constexpr (Purpose == Comparing::kForEquality) {
    // An element's own < need not tell apart all that its == does, so they go by their hashes.
    const auto by_hash = [](const T& table) {
      std::vector<std::pair<std::uint64_t, const Element*>> all;
      all.reserve(table.size());
      for (const Element& each : table) all.emplace_back(detail::hash_key(each), &each);
      std::sort(all.begin(), all.end(), [](auto x, auto y) { return x.first < y.first; });
      return all;
    };
    if (a.size() != b.size()) return 1;
    const auto left = by_hash(a);
    const auto right = by_hash(b);
    const auto equal = [](auto x, auto y) {
      return x.first == y.first && detail::compare_keys<Purpose>(*x.second, *y.second) == 0;
    };
    return std::is_permutation(left.begin(), left.end(), right.begin(), equal) ? 0 : 1;
  } else {
    const auto less = [](const Element* x, const Element* y) {
      return detail::compare_keys<Purpose>(*x, *y) < 0;
    };
    const auto sorted = [&](const T& table) {
      std::vector<const Element*> all;
      all.reserve(table.size());
      for (const Element& each : table) all.push_back(&each);
      std::sort(all.begin(), all.end(), less);
      return all;
    };
    const auto left = sorted(a);
    const auto right = sorted(b);
    const auto precedes = [&](const auto& x, const auto& y) {
      return std::lexicographical_compare(x.begin(), x.end(), y.begin(), y.end(), less);
    };
    return precedes(left, right) ? -1 : int{precedes(right, left)};
  }
}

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
  } else if constexpr (kIsA<T, Descending>) {
    return detail::compare_keys<Purpose>(b.value, a.value);
  } else if constexpr (Unordered<T>) {
    return detail::compare_unordered<Purpose>(a, b);
  } else if constexpr (Run<T> || Container<T> || Array<T>) {
    auto left = std::begin(a);
    auto right = std::begin(b);
    for (; left != std::end(a) && right != std::end(b); ++left, ++right) {
      if (const int order = detail::compare_keys<Purpose>(*left, *right); order != 0) return order;
    }
    return int{left != std::end(a)} - int{right != std::end(b)};
  } else if constexpr (Optional<T>) {
    // The last alternative that only one of them holds makes that one the greater.
    int order = 0;
    for_each_index<kAlternatives<T>>([&](auto index) {
      const auto* left = detail::alternative<decltype(index)::value>(a);
      const auto* right = detail::alternative<decltype(index)::value>(b);
      if (left != nullptr && right != nullptr) {
        order = detail::compare_keys<Purpose>(*left, *right);
      } else if (left != nullptr || right != nullptr) {
        order = left != nullptr ? 1 : -1;
      }
    });
    return order;
  } else if constexpr (Purpose == Comparing::kForOrder && OrdersItself<T>) {
    // An operator< whose author has left out the const is used all the same.
    using Operand = std::conditional_t<requires { a < b; }, const T, T>;
    auto& left = const_cast<Operand&>(a);
    auto& right = const_cast<Operand&>(b);
    return left < right ? -1 : int{right < left};
  } else if constexpr (Hooked<T>) {
    return detail::compare_keys<Purpose>(Serializer<T>::save(a), Serializer<T>::save(b));
  } else {
    const auto left = detail::key_fields_of(a);
    const auto right = detail::key_fields_of(b);
    int order = 0;
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (void)(((order = detail::compare_keys<Purpose>(std::get<I>(left), std::get<I>(right))) ==
              0) &&
             ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(left)>>());
    return order;
  }
}

template <class T>
HMR_PORTABLE bool equal_keys(const T& a, const T& b) {
  return detail::compare_keys<Comparing::kForEquality>(a, b) == 0;
}

// Whether keys with the same order_prefix are equal.
template <class T>
inline constexpr bool kPrefixIsExact =
    (Scalar<T> || Spelt<T>) && sizeof(T) <= sizeof(std::uint64_t);
template <class T>
inline constexpr bool kPrefixIsExact<Descending<T>> = kPrefixIsExact<T>;

// Returns a word whose order never contradicts that of the keys, so that a sort mostly compares
// words.
template <class T>
HMR_PORTABLE std::uint64_t order_prefix(const T& key) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  if constexpr (std::is_enum_v<T>) {
    return order_prefix(static_cast<std::underlying_type_t<T>>(key));
  } else if constexpr (Spelt<T> && sizeof(T) > sizeof(std::uint64_t)) {
    return order_prefix(key.hmr_prefix());
  } else if constexpr (Spelt<T>) {
    return order_prefix(std::get<0>(key.hmr_fields()));
  } else if constexpr (kIsA<T, Descending>) {
    return ~detail::order_prefix(key.value);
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
  } else if constexpr (Hooked<T> && !OrdersItself<T>) {
    return detail::order_prefix(Serializer<T>::save(key));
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
