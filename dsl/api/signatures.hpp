// What each operator asks of its lambda and its records, for static_asserts of one line.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <hmr/core/stage.hpp>
#include <hmr/cpu/sinks.hpp>

namespace hmr::detail {

// A lambda is called through a const reference, since many threads share it.
template <class F, class... Arguments>
using ResultOf = decltype(std::declval<const F&>()(std::declval<Arguments>()...));

template <class F, class... Arguments>
concept Takes = requires { typename ResultOf<F, Arguments...>; };

template <class F, class T>
concept Mapper = Takes<F, const T&> && !std::is_void_v<ResultOf<F, const T&>>;

template <class F, class T>
concept Predicate = Takes<F, const T&> && std::is_constructible_v<bool, ResultOf<F, const T&>>;

struct Discard {
  template <class T>
  void operator()(const T& /*record*/) const {}
};

template <class F, class T, class U>
concept Emitter = Takes<F, const T&, Emit<U, Discard>&>;

template <class F, class T>
concept Reducer =
    Takes<F, const T&, const T&> && std::is_convertible_v<ResultOf<F, const T&, const T&>, T>;

template <class F, class T, class Sum>
concept Accumulating = Takes<F, const T&, Accumulator<Sum, PlainAdd>&>;

// What every device can add atomically.
template <class T>
inline constexpr bool kIsWordSized = requires { requires sizeof(T) == 4 || sizeof(T) == 8; };

template <class T>
concept Keyed = kIsA<T, std::pair>;

template <class T>
constexpr bool is_printable() {
  for (const ColumnType& column : kColumnTypes<T>) {
    if (column.kind == ElementKind::kOpaque) return false;
  }
  return true;
}

// The record that a lambda's result stands for. A string literal is text, not a pointer.
template <class Result>
struct RecordFor {
  using Type = Result;
};
template <>
struct RecordFor<const char*> {
  using Type = Str;
};
template <class K, class V>
struct RecordFor<std::pair<K, V>> {
  using Type = std::pair<typename RecordFor<std::decay_t<K>>::Type,
                         typename RecordFor<std::decay_t<V>>::Type>;
};

template <class F, class T>
using MapResult = typename RecordFor<std::decay_t<ResultOf<F, const T&>>>::Type;

}  // namespace hmr::detail
