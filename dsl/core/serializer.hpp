// The customization point for a type that HMR cannot serialize by itself.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace hmr {

// Specialize it for a class, next to that class or before its first use as a record:
//
//   template <>
//   struct hmr::Serializer<Matrix> {
//     static Saved save(const Matrix& matrix);
//     static Matrix load(Saved saved);
//   };
//
// `Saved` is any other record, and stands in for the class wherever one is stored, sent or hashed.
// Its views may point into the argument of `save`; `load` must copy what it needs of them. Both are
// called from many threads at once.
template <class T>
struct Serializer {
  using NotSpecialized = void;
};

namespace detail {

template <class T>
concept HasSerializer = !requires { typename Serializer<T>::NotSpecialized; };

template <class T>
using StandIn = std::remove_cvref_t<decltype(Serializer<T>::save(std::declval<const T&>()))>;

template <class T>
concept Hooked = (std::is_class_v<T> || std::is_union_v<T>) && HasSerializer<T> &&
                 !std::same_as<StandIn<T>, T> && requires(StandIn<T> saved) {
                   { Serializer<T>::load(std::move(saved)) } -> std::same_as<T>;
                 };

}  // namespace detail
}  // namespace hmr
