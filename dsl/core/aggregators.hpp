// The aggregates of hmr::agg whose state has a fixed size, and which therefore run on every device.
// Each is a template over R, the result of the user's function, and has these members:
//
//   take(x)            the Input that it needs of a present value x
//   zero(argument)     the State of no values
//   add(state, input), merge(state, other)
//   finish(state)      the result
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include <hmr/core/reducers.hpp>
#include <hmr/core/stage.hpp>
#include <hmr/core/wide_decimal.hpp>

namespace hmr::detail {

// What a call such as top(n, f) or quantile(f, q) has beside its function.
struct AggregateArgument {
  std::uint64_t count = 0;
  double fraction = 0;
};

// How the values of a key come together.
enum class Aggregation : std::uint8_t {
  kFixedState,
  kGrowingState,  // it owns memory, so it is made once for each key and not for each record
  kWholeGroup,    // `finish` is also given all the values
  kDistinct,      // the result is the number of distinct inputs, which a shuffle of its own counts
};

template <class T>
struct WithoutOptional {
  using Type = T;
};
template <class T>
struct WithoutOptional<std::optional<T>> {
  using Type = T;
};

// The defaults of an aggregator.
template <class R>
struct AggregatorOf {
  using Value = typename WithoutOptional<R>::Type;

  static constexpr Aggregation kAggregation = Aggregation::kFixedState;
  static constexpr bool kMayBeAbsent = kIsA<R, std::optional>;
  static constexpr bool kIsPortable = true;
  static constexpr bool kAddsFields = false;  // `merge` does what hmr::plus would
  static constexpr bool kNeedsValue = false;  // its result cannot say that there was none
  static constexpr bool kNeedsCount = false;  // `finish` is also given the number of records
};

template <class R>
struct CountOf : AggregatorOf<R> {
  using Input = bool;
  using State = std::int64_t;
  static constexpr bool kAddsFields = true;

  HMR_PORTABLE static Input take(const auto& /*value*/) { return true; }
  HMR_PORTABLE static State zero(AggregateArgument /*argument*/) { return 0; }
  HMR_PORTABLE static void add(State& state, Input /*input*/) { ++state; }
  HMR_PORTABLE static void merge(State& state, State other) { state += other; }
  HMR_PORTABLE static State finish(State state) { return state; }
};

// A value of the type that sums of Xs are kept in.
template <class X>
auto wide_zero() {
  if constexpr (kIsDecimal<X>) {
    return WideDecimal<kScaleOf<X>>();
  } else if constexpr (std::is_arithmetic_v<X> && sizeof(X) <= sizeof(std::int64_t)) {
    return WideSum<X>();
  } else {
    return X();
  }
}

template <class R>
struct SumOf : AggregatorOf<R> {
  using Input = typename AggregatorOf<R>::Value;
  using State = decltype(wide_zero<Input>());
  static constexpr bool kIsPortable = has_builtin_sum<State>();
  static constexpr bool kAddsFields = true;

  HMR_PORTABLE static Input take(const Input& value) { return value; }
  HMR_PORTABLE static State zero(AggregateArgument /*argument*/) { return State(); }
  HMR_PORTABLE static void add(State& state, const Input& input) { merge(state, State(input)); }
  HMR_PORTABLE static void merge(State& state, const State& other) {
    detail::add_into(state, other);
  }
  HMR_PORTABLE static State finish(const State& state) { return state; }
};

// The base of the aggregates whose result is a double.
template <class R>
struct StatisticOf : AggregatorOf<R> {
  using Value = typename AggregatorOf<R>::Value;
  using Input = double;
  static_assert(kIsNumber<Value>,
                "mean, stddev, median and quantile need a function that returns a number");

  HMR_PORTABLE static Input take([[maybe_unused]] const Value& value) {
    if constexpr (kIsNumber<Value>) {
      return static_cast<double>(value);
    } else {
      return 0;
    }
  }
};

// Decimals are added exactly, and divided once.
template <class R>
struct MeanOf : StatisticOf<R> {
  using Value = typename AggregatorOf<R>::Value;
  using Input = std::conditional_t<kIsDecimal<Value>, Value, double>;
  using State = std::pair<decltype(wide_zero<Input>()), std::int64_t>;
  static constexpr bool kAddsFields = true;

  HMR_PORTABLE static Input take(const Value& value) {
    if constexpr (kIsDecimal<Value>) {
      return value;
    } else {
      return StatisticOf<R>::take(value);
    }
  }
  HMR_PORTABLE static State zero(AggregateArgument /*argument*/) { return {}; }
  HMR_PORTABLE static void add(State& state, Input input) { merge(state, {input, 1}); }
  HMR_PORTABLE static void merge(State& state, const State& other) {
    state.first += other.first;
    state.second += other.second;
  }
  HMR_PORTABLE static double finish(const State& state) {
    return state.second == 0 ? Moments().mean()
                             : static_cast<double>(state.first) / static_cast<double>(state.second);
  }
};

// A mean of values that are never absent, in a summary that counts the records anyway.
template <class R>
struct MeanOfCounted : MeanOf<R> {
  using State = typename MeanOf<R>::State::first_type;
  static constexpr bool kNeedsCount = true;

  HMR_PORTABLE static State zero(AggregateArgument /*argument*/) { return {}; }
  HMR_PORTABLE static void add(State& state, typename MeanOf<R>::Input input) {
    merge(state, input);
  }
  HMR_PORTABLE static void merge(State& state, const State& other) { state += other; }
  HMR_PORTABLE static double finish(const State& state, std::int64_t count = 0) {
    return MeanOf<R>::finish({state, count});
  }
};

template <class A>
inline constexpr bool kCountsRecords = kIsA<A, CountOf> && !A::kMayBeAbsent;

// The aggregator with the least state that does A's work beside the others of its summary.
template <class A, class... All>
struct Beside {
  using Type = A;
};
template <class R, class... All>
  requires(!kIsA<R, std::optional> && (kCountsRecords<All> || ...))
struct Beside<MeanOf<R>, All...> {
  using Type = MeanOfCounted<R>;
};

template <class R>
struct StddevOf : StatisticOf<R> {
  using State = Moments;

  HMR_PORTABLE static State zero(AggregateArgument /*argument*/) { return {}; }
  HMR_PORTABLE static void add(State& state, double input) { merge(state, Moments(input)); }
  HMR_PORTABLE static void merge(State& state, const State& other) { state = state + other; }
  HMR_PORTABLE static double finish(const State& state) {
    return std::sqrt(state.sample_variance());
  }
};

// A number starts from the far end of its order, in which a NaN is the greatest. Anything else
// starts as an empty optional.
template <class Sign, class R>
struct ExtremeOf : AggregatorOf<R> {
  using Input = typename AggregatorOf<R>::Value;
  using State = std::conditional_t<std::is_arithmetic_v<R>, R, std::optional<Input>>;
  static constexpr bool kIsPortable = kIsVocabulary<Input>;
  static constexpr bool kNeedsValue = !kIsA<R, std::optional>;

  HMR_PORTABLE static Input take(const Input& value) { return value; }
  HMR_PORTABLE static State zero(AggregateArgument /*argument*/) {
    using Limits = std::numeric_limits<State>;
    if constexpr (std::is_floating_point_v<R>) {
      return Sign::kSign > 0 ? -Limits::infinity() : Limits::quiet_NaN();
    } else if constexpr (std::is_integral_v<R>) {
      return Sign::kSign > 0 ? Limits::min() : Limits::max();
    } else {
      return std::nullopt;
    }
  }
  HMR_PORTABLE static void add(State& state, const Input& input) {
    if constexpr (std::is_arithmetic_v<R>) {
      const bool is_better =
          Sign::kSign > 0 ? state < input || is_nan(input) : input < state || is_nan(state);
      state = is_better ? input : state;
    } else if (!state ||
               Sign::kSign * detail::compare_keys<Comparing::kForOrder>(input, *state) > 0) {
      state.emplace(input);
    }
  }
  HMR_PORTABLE static void merge(State& state, const State& other) {
    if constexpr (std::is_arithmetic_v<R>) {
      add(state, other);
    } else if (other) {
      add(state, *other);
    }
  }
  HMR_PORTABLE static R finish(const State& state) {
    if constexpr (std::is_same_v<State, R>) {
      return state;
    } else {
      return *state;  // NOLINT(bugprone-unchecked-optional-access): a key has a value
    }
  }
};

template <class R>
struct MinOf : ExtremeOf<Least, R> {};
template <class R>
struct MaxOf : ExtremeOf<Greatest, R> {};

// Text is only looked at, so a view of it will do.
template <class R>
struct CountDistinctOf : AggregatorOf<R> {
  using Value = typename AggregatorOf<R>::Value;
  using Input = std::conditional_t<Textual<Value>, Str, Value>;
  using State = bool;  // it is not used
  static constexpr Aggregation kAggregation = Aggregation::kDistinct;

  HMR_PORTABLE static Input take(const Value& value) { return value; }
  HMR_PORTABLE static State zero(AggregateArgument /*argument*/) { return false; }
  HMR_PORTABLE static void add(State& /*state*/, const Input& /*input*/) {}
  HMR_PORTABLE static void merge(State& /*state*/, State /*other*/) {}
  HMR_PORTABLE static std::int64_t finish(State /*state*/) { return 0; }
};

}  // namespace hmr::detail
