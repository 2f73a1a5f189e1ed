// What each operator asks of its lambda and its records, for static_asserts of one line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/core/stage.hpp>
#include <hmr/cpu/bound.hpp>
#include <hmr/cpu/sinks.hpp>

namespace hmr::detail {

// A lambda is called through a const reference, since many threads share it. It is asked in
// the form in which it will run, which has types of its own if it declares any.
template <class F, class... Arguments>
using ResultOf = decltype(std::declval<const typename BoundTraits<F>::Callable&>()(
    std::declval<Arguments>()...));

// Constants and not concepts, whose failure a compiler would go on to explain line by line.

template <class F, class T>
inline constexpr bool kIsMapper = requires { requires !std::is_void_v<ResultOf<F, const T&>>; };

template <class F, class T>
inline constexpr bool kIsPredicate =
    requires { requires std::is_constructible_v<bool, ResultOf<F, const T&>>; };

struct Discard {
  template <class T>
  void operator()(const T& /*record*/) const {}
};

template <class F, class T, class U>
inline constexpr bool kIsEmitter = requires { typename ResultOf<F, const T&, Emit<U, Discard>&>; };

template <class F, class T>
inline constexpr bool kIsReducer =
    requires { requires std::is_convertible_v<ResultOf<F, const T&, const T&>, T>; };

template <class F, class T, class Sum>
inline constexpr bool kIsAccumulating =
    requires { typename ResultOf<F, const T&, Accumulator<Sum, PlainAdd>&>; };

template <class F, class T, class... Arguments>
inline constexpr bool kIsTwinOfMap =
    requires { requires !std::is_void_v<ResultOf<F, const T&, const Arguments&...>>; };

template <class F, class T, class... Arguments>
inline constexpr bool kIsTwinOfReduce = requires {
  requires std::is_convertible_v<ResultOf<F, const T&, const T&, const Arguments&...>, T>;
};

template <class T>
inline constexpr bool kIsKernelArgument = Scalar<T> || (kIsA<T, std::vector> && Run<T>);

// What every device can add atomically.
template <class T>
inline constexpr bool kIsWordSized = requires { requires sizeof(T) == 4 || sizeof(T) == 8; };

template <class T>
inline constexpr bool kIsKeyed = kIsA<T, std::pair>;

// What an operator returns after its static_assert has failed. It accepts whatever follows, so
// that the assertion's message is the only one.
struct Rejected {
  // NOLINTBEGIN(modernize-use-nodiscard)
  // clang-format off
  Rejected map(auto&&...) const;
  Rejected map_values(auto&&...) const;
  Rejected filter(auto&&...) const;
  template <class = void> Rejected flat_map(auto&&...) const;
  Rejected reduce_by_key(auto&&...) const;
  Rejected sort_by_key() const;
  Rejected cache() const;
  Rejected with(const StageConfig&) const;
  void explain(auto&&...) const;
  std::int64_t count() const;
  std::int64_t sum() const;
  template <class T> T reduce(T, auto&&...) const;
  template <class T> std::vector<T> accumulate(auto&&...) const;
  std::vector<Rejected> collect() const;
  std::vector<Rejected> take(std::size_t) const;
  void write_lines(auto&&...) const;
  void write_tsv(auto&&...) const;
  template <class T> operator T() const;
  // clang-format on
  // NOLINTEND(modernize-use-nodiscard)
};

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
