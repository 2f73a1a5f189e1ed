// The key by which join_on matches two sides whose functions return different types.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include <hmr/core/aggregators.hpp>
#include <hmr/core/record.hpp>

namespace hmr::detail {

template <class From, class To>
concept WidensTo = std::is_integral_v<From> && std::is_integral_v<To> &&
                   std::numeric_limits<From>::digits <= std::numeric_limits<To>::digits &&
                   (std::is_signed_v<To> || std::is_unsigned_v<From>);

// Names a type that holds every key of both sides unchanged, or void if there is none.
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
  } else {
    return std::type_identity<std::conditional_t<
        WidensTo<A, std::int64_t> && WidensTo<B, std::int64_t>, std::int64_t, void>>();
  }
}

template <class A, class B>
using CommonKey = typename decltype(common_key<A, B>())::type;

}  // namespace hmr::detail
