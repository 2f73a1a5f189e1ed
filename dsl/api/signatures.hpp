// The requirements of each operator on its lambda and its records, for one-line static_asserts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/core/reducers.hpp>
#include <hmr/core/stage.hpp>
#include <hmr/cpu/bound.hpp>
#include <hmr/cpu/sinks.hpp>

namespace hmr::detail {

// A lambda is called through a const reference, since many threads share it. The traits inspect the
// form in which it will run, which has its own copies of any types that the lambda declares.
template <class F, class... Arguments>
using ResultOf = decltype(std::declval<const typename BoundTraits<F>::Callable&>()(
    std::declval<Arguments>()...));

// These are constants and not concepts, since a compiler explains a failed concept at length.

template <class F, class... Arguments>
inline constexpr bool kGivesValue =
    requires { requires !std::is_void_v<ResultOf<F, Arguments...>>; };

template <class F, class T>
inline constexpr bool kIsMapper = kGivesValue<F, const T&>;

template <class F, class T>
inline constexpr bool kIsPredicate =
    requires { requires std::is_constructible_v<bool, ResultOf<F, const T&>>; };

struct Discard {
  template <class T>
  void operator()(const T& /*record*/) const {}
};

// A result would be lost, so a lambda that emits or accumulates must have none.
template <class F, class U, class... Arguments>
inline constexpr bool kEmits = requires {
  requires !std::is_void_v<U>;
  requires std::is_void_v<ResultOf<F, Arguments..., Emit<U, Discard>&>>;
};

template <class F, class T, class U>
inline constexpr bool kIsEmitter = kEmits<F, U, const T&>;

template <class F, class A, class V>
inline constexpr bool kIsAggregator =
    requires { requires std::is_convertible_v<ResultOf<F, const A&, const V&>, A>; };

template <class F, class T>
inline constexpr bool kIsReducer =
    requires { requires std::is_convertible_v<ResultOf<F, const T&, const T&>, T>; };

// Whether converting a From to a To makes a view of memory that the From owns.
template <class From, class To>
inline constexpr bool kBorrows = View<To> && !View<From> && (Run<From> || Array<From>);
template <class A, class B, class C, class D>
inline constexpr bool kBorrows<std::pair<A, B>, std::pair<C, D>> = kBorrows<A, C> || kBorrows<B, D>;
template <template <class...> class PairOrTuple, class... From, class... To>
  requires(sizeof...(From) == sizeof...(To))
inline constexpr bool kBorrows<PairOrTuple<From...>, std::tuple<To...>> =
    (kBorrows<From, To> || ...);
template <class From, class To>
inline constexpr bool kBorrows<From, std::optional<To>> = kBorrows<From, To>;
template <class From, class To>
inline constexpr bool kBorrows<std::optional<From>, std::optional<To>> = kBorrows<From, To>;

// Whether passing a From as a To cuts off a fraction, or the upper bytes of an integer.
template <class From, class To>
inline constexpr bool kCuts =
    kLoss<From, To> == Loss::kFraction ||
    (std::is_integral_v<From> && std::is_integral_v<To> && sizeof(To) < sizeof(From));
template <template <class...> class Wrapper, class... From, class... To>
  requires(kLoss<Wrapper<From...>, Wrapper<To...>> == Loss::kRange)
inline constexpr bool kCuts<Wrapper<From...>, Wrapper<To...>> = (kCuts<From, To> || ...);

// The same for a call of an F with an A and a V. A generic lambda has no types to compare.
template <class F, class A, class V>
inline constexpr bool kCutsArguments = false;
template <class R, class First, class Second, bool IsNoexcept, class A, class V>
inline constexpr bool kCutsArguments<R (*)(First, Second) noexcept(IsNoexcept), A, V> =
    kCuts<A, std::decay_t<First>> || kCuts<V, std::decay_t<Second>>;
template <class R, class F, class First, class Second, bool IsNoexcept, class A, class V>
inline constexpr bool kCutsArguments<R (F::*)(First, Second) const noexcept(IsNoexcept), A, V> =
    kCutsArguments<R (*)(First, Second), A, V>;
template <class F, class A, class V>
  requires requires { &F::operator(); }
inline constexpr bool kCutsArguments<F, A, V> = kCutsArguments<decltype(&F::operator()), A, V>;

// Checks an F that folds a V into an accumulator of type A. Other narrowing results are checked at
// run time, since most of them are harmless, such as std::fmin of two integers.
template <class F, class A, class V = A>
constexpr void require_lossless() {
  using Result = std::decay_t<ResultOf<F, const A&, const V&>>;
  static_assert(!kBorrows<Result, A>,
                "the lambda's result would be kept as a view, and end before that is read: make "
                "the accumulator a std::string or an hmr::Text<N>, or a std::vector of numbers");
  static_assert(kLoss<Result, A> != Loss::kFraction || std::is_same_v<V, A>,
                "the lambda returns a floating-point number, which would be cut to an integer: "
                "write 0.0 for the initial value");
  static_assert(!kCutsArguments<F, A, V>,
                "a parameter of the lambda is narrower than what it is passed, and would cut that "
                "short: widen it, or write auto");
  static_assert(!std::is_same_v<Result, bool> || !std::is_floating_point_v<A>,
                "the lambda must return the combined value, not a comparison; see hmr::minimum and "
                "hmr::maximum");
  static_assert(!std::is_same_v<F, Plus> || !std::is_same_v<A, bool>,
                "hmr::plus cannot add bools: count with an integer, such as int(flag)");
}

// Whether `value` is known to change what it is added to, if F is hmr::plus.
template <class F, class A>
bool adds_something([[maybe_unused]] const A& value) {
  if constexpr (std::is_same_v<F, Plus> &&
                (has_builtin_sum<A>() || std::is_same_v<A, std::string>)) {
    return !detail::equal_keys(Plus()(value, value), value);
  } else {
    return false;
  }
}

template <class F, class T, class Sum>
inline constexpr bool kIsAccumulating =
    requires { requires std::is_void_v<ResultOf<F, const T&, Accumulator<Sum, PlainAdd>&>>; };

template <class F, class T, class... Arguments>
inline constexpr bool kIsTwinOfMap =
    requires { requires !std::is_void_v<ResultOf<F, const T&, const Arguments&...>>; };

template <class F, class T, class... Arguments>
inline constexpr bool kIsTwinOfReduce = requires {
  requires std::is_convertible_v<ResultOf<F, const T&, const T&, const Arguments&...>, T>;
};

template <class T>
inline constexpr bool kIsKernelArgument = Scalar<T> || (kIsA<T, std::vector> && Run<T>);

// Whether T has a size that every device can add atomically.
template <class T>
inline constexpr bool kIsWordSized = requires { requires sizeof(T) == 4 || sizeof(T) == 8; };

template <class T>
inline constexpr bool kIsDataset = requires(const T& records) { records.explanation(); };

template <class T>
inline constexpr bool kIsKeyed = kIsA<T, std::pair>;

// The key and value types of a pair. They are void for any other record, so that an operator can
// report that mistake itself.
template <class T>
struct PairParts {
  using Key = void;
  using Value = void;
};
template <class K, class V>
struct PairParts<std::pair<K, V>> {
  using Key = K;
  using Value = V;
};

// What an operator returns after its static_assert has failed. It accepts whatever follows, so
// that the assertion's message is the only one.
struct Rejected {
  // NOLINTBEGIN(modernize-use-nodiscard)
  // clang-format off
#define HMR_ACCEPTS(name) template <class = void> Rejected name(auto&&...) const
  HMR_ACCEPTS(map); HMR_ACCEPTS(map_values); HMR_ACCEPTS(filter); HMR_ACCEPTS(flat_map);
  HMR_ACCEPTS(key_by); HMR_ACCEPTS(keys); HMR_ACCEPTS(values); HMR_ACCEPTS(cache);
  HMR_ACCEPTS(reduce_by_key); HMR_ACCEPTS(aggregate_by_key); HMR_ACCEPTS(count_by_key);
  HMR_ACCEPTS(distinct); HMR_ACCEPTS(group_by_key); HMR_ACCEPTS(map_groups);
  HMR_ACCEPTS(flat_map_groups); HMR_ACCEPTS(cogroup); HMR_ACCEPTS(join); HMR_ACCEPTS(left_join);
  HMR_ACCEPTS(full_join); HMR_ACCEPTS(semi_join); HMR_ACCEPTS(anti_join); HMR_ACCEPTS(sort);
  HMR_ACCEPTS(sort_by); HMR_ACCEPTS(sort_by_key); HMR_ACCEPTS(union_with); HMR_ACCEPTS(zip);
  HMR_ACCEPTS(zip_with_index); HMR_ACCEPTS(prefix_sum); HMR_ACCEPTS(window); HMR_ACCEPTS(sample);
  HMR_ACCEPTS(repartition); HMR_ACCEPTS(map_partitions); HMR_ACCEPTS(min); HMR_ACCEPTS(max);
  HMR_ACCEPTS(moments); HMR_ACCEPTS(mean); HMR_ACCEPTS(variance); HMR_ACCEPTS(top_k);
  HMR_ACCEPTS(write_lines); HMR_ACCEPTS(write_tsv); HMR_ACCEPTS(write_csv);
  HMR_ACCEPTS(write_jsonl); HMR_ACCEPTS(write_npy); HMR_ACCEPTS(write_binary);
  HMR_ACCEPTS(write_parquet); HMR_ACCEPTS(write_adios);
  HMR_ACCEPTS(join_on); HMR_ACCEPTS(left_join_on); HMR_ACCEPTS(semi_join_on);
  HMR_ACCEPTS(anti_join_on); HMR_ACCEPTS(summarize); HMR_ACCEPTS(summarize_by_key);
  HMR_ACCEPTS(show); HMR_ACCEPTS(to_arrow);
#undef HMR_ACCEPTS
  Rejected with(const StageConfig&) const;
  void explain(auto&&...) const;
  std::int64_t count() const;
  std::int64_t sum() const;
  template <class T> T reduce(T, auto&&...) const;
  template <class T> std::vector<T> accumulate(auto&&...) const;
  std::vector<Rejected> collect() const;
  std::vector<Rejected> take(std::size_t) const;
  template <class T> operator T() const;
  // clang-format on
  // NOLINTEND(modernize-use-nodiscard)
};

// The record type for a lambda's result. A string literal becomes text, not a pointer.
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

template <class F, class... Arguments>
using RecordFrom = typename RecordFor<std::decay_t<ResultOf<F, Arguments...>>>::Type;

template <class F, class T>
using MapResult = RecordFrom<F, const T&>;

}  // namespace hmr::detail
