// The key by which join_on matches two sides whose functions return different types.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/core/aggregators.hpp>
#include <hmr/core/record.hpp>

namespace hmr::detail {

template <class From, class To>
concept WidensTo = std::is_integral_v<From> && std::is_integral_v<To> &&
                   std::numeric_limits<From>::digits <= std::numeric_limits<To>::digits &&
                   (std::is_signed_v<To> || std::is_unsigned_v<From>);

// Names a type that holds every key of both sides unchanged, or void if there is none.
template <class A, class B>
auto common_key();

template <class A, class B>
using CommonKey = typename decltype(common_key<A, B>())::type;

// The same for two pairs or two tuples, part by part.
template <template <class...> class Wrapper, class... As, class... Bs>
  requires(kIsA<Wrapper<As...>, std::pair> || kIsA<Wrapper<As...>, std::tuple>) &&
          (sizeof...(As) == sizeof...(Bs))
auto common_parts(const Wrapper<As...>* /*a*/, const Wrapper<Bs...>* /*b*/)
    -> std::conditional_t<(std::is_void_v<CommonKey<As, Bs>> || ...), std::type_identity<void>,
                          std::type_identity<Wrapper<CommonKey<As, Bs>...>>>;

template <class A, class B>
auto common_key() {
  if constexpr (kIsA<A, std::optional> || kIsA<B, std::optional>) {
    using Key = typename decltype(common_key<typename WithoutOptional<A>::Type,
                                             typename WithoutOptional<B>::Type>())::type;
    return std::type_identity<std::conditional_t<std::is_void_v<Key>, void, std::optional<Key>>>();
  } else if constexpr (Textual<A> && Textual<B>) {
    return std::type_identity<Str>();
  } else if constexpr (std::is_same_v<A, B> || WidensTo<B, A>) {
    return std::type_identity<A>();
  } else if constexpr (WidensTo<A, B>) {
    return std::type_identity<B>();
  } else if constexpr (requires(A* a, B* b) { detail::common_parts(a, b); }) {
    return decltype(detail::common_parts(std::declval<A*>(), std::declval<B*>()))();
  } else {
    return std::type_identity<std::conditional_t<
        WidensTo<A, std::int64_t> && WidensTo<B, std::int64_t>, std::int64_t, void>>();
  }
}

// As in SQL, a key that is absent matches no other. A pair or a tuple stands for several keys.
template <class Key>
inline constexpr bool kMayBeAbsent = kIsA<Key, std::optional>;
template <class A, class B>
inline constexpr bool kMayBeAbsent<std::pair<A, B>> = kMayBeAbsent<A> || kMayBeAbsent<B>;
template <class... Parts>
inline constexpr bool kMayBeAbsent<std::tuple<Parts...>> = (kMayBeAbsent<Parts> || ...);

struct HasWholeKey : MovesFields {
  template <class Key, class Value>
  HMR_PORTABLE bool operator()(const std::pair<Key, Value>& record) const {
    return is_whole(record.first);
  }

 private:
  template <class Key>
  HMR_PORTABLE static bool is_whole([[maybe_unused]] const Key& key) {
    if constexpr (kIsA<Key, std::optional>) {
      return key.has_value() && is_whole(*key);
    } else if constexpr (kMayBeAbsent<Key>) {
      return are_whole(key, std::make_index_sequence<std::tuple_size_v<Key>>());
    } else {
      return true;
    }
  }

  template <class Key, std::size_t... I>
  HMR_PORTABLE static bool are_whole(const Key& key, std::index_sequence<I...> /*all*/) {
    return (is_whole(std::get<I>(key)) && ...);
  }
};

template <class Before, class F, class U>
using KeepIf = Filter<Before, F>;

}  // namespace hmr::detail
