// The steps and functions of which summarize and summarize_by_key are made. Each of the user's
// functions is a Measure step. The Summarize step after them gives all their results to the
// aggregators, whose states then go through a reduction as one tuple.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/core/aggregators.hpp>
#include <hmr/core/step_traits.hpp>

namespace hmr::detail {

// The scope of a summary says what is grouped by, and what the user's functions are called with.
struct ByKey {
  static constexpr StepTraits::Keys kKeys = StepTraits::kKeepsKeys;

  HMR_PORTABLE static const auto& key_of(const auto& pair) { return pair.first; }
  HMR_PORTABLE static const auto& value_of(const auto& pair) { return pair.second; }
};

struct Overall {
  static constexpr StepTraits::Keys kKeys = StepTraits::kChangesKeys;

  HMR_PORTABLE static bool key_of(const auto& /*record*/) { return false; }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the record outlives the steps
  HMR_PORTABLE static const auto& value_of(const auto& record) { return record; }
};

// A record with the results of the functions so far. It is never stored, so nothing is copied.
template <class Earlier, class Result>
struct Measured {
  const Earlier& earlier;
  const Result& result;
};

// Calls `visit(record, results...)`.
template <class Visit, class In, class... Later>
HMR_PORTABLE void with_results(const Visit& visit, const In& in, const Later&... later) {
  if constexpr (kIsA<In, Measured>) {
    detail::with_results(visit, in.earlier, in.result, later...);
  } else {
    visit(in, later...);
  }
}

// T is the record that the summary takes.
template <class Before, class F, class Scope, class T>
struct Measure {
  static constexpr const char* kName = "summarize";
  static constexpr StepTraits kTraits = Before::kTraits.then(Yield::kOne, StepTraits::kKeepsKeys);
  Before before;
  F f;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    before.push(record, [&]<class Earlier>(const Earlier& in) {
      const auto measure = [&](const T& whole, const auto&... /*results*/) {
        const auto& result = f(Scope::value_of(whole));
        next(Measured<Earlier, std::remove_cvref_t<decltype(result)>>{in, result});
      };
      detail::with_results(measure, in);
    });
  }
};

// U is the pair of the key and f(results...).
template <class Before, class F, class Scope, class U>
struct Summarize {
  static constexpr const char* kName = "summarize";
  static constexpr StepTraits kTraits = Before::kTraits.then(Yield::kOne, Scope::kKeys);
  Before before;
  F f;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    const auto summarize = [&](const auto& whole, const auto&... results) {
      next(U(Scope::key_of(whole), f(results...)));
    };
    before.push(record, [&](const auto& in) { detail::with_results(summarize, in); });
  }
};

template <class A>
using InputOf =
    std::conditional_t<A::kMayBeAbsent, std::optional<typename A::Input>, typename A::Input>;

template <class A, class Result>
HMR_PORTABLE InputOf<A> take_input(const Result& result) {
  if constexpr (A::kMayBeAbsent) {
    return result ? InputOf<A>(A::take(*result)) : std::nullopt;
  } else {
    return A::take(result);
  }
}

// Calls `visit(input)`, unless that is absent.
template <class A, class Visit>
HMR_PORTABLE void if_present(const InputOf<A>& input, const Visit& visit) {
  if constexpr (A::kMayBeAbsent) {
    if (input) visit(*input);
  } else {
    visit(input);
  }
}

// The base of the functions over the aggregators As.
template <class... As>
struct SummaryFunction : LibraryFunction {
  using Inputs = std::tuple<InputOf<As>...>;
  using States = std::tuple<typename As::State...>;
  using Results = std::tuple<decltype(As::finish(std::declval<const typename As::State&>()))...>;
  using Indices = std::index_sequence_for<As...>;

  template <class T>
  static constexpr bool kIsPortableFor = (As::kIsPortable && ...);

  template <std::size_t... I>
  HMR_PORTABLE static void add(States& states, const Inputs& inputs,
                               std::index_sequence<I...> /*all*/) {
    (add_one<As>(std::get<I>(states), std::get<I>(inputs)), ...);
  }

  // The result of aggregator number I, which is A.
  template <class A, std::size_t I, class Tuple>
  HMR_PORTABLE static auto finish_one(const Tuple& states) {
    if constexpr (A::kNeedsCount) {
      return A::finish(std::get<I>(states), std::get<kCounter>(states));
    } else {
      return A::finish(std::get<I>(states));
    }
  }

 private:
  // The number of the first aggregator that counts the records.
  static constexpr std::size_t kCounter = [] {
    std::size_t number = 0;
    std::ignore = ((kCountsRecords<As> || ++number == 0) || ...);
    return number;
  }();

  template <class A>
  HMR_PORTABLE static void add_one(typename A::State& state, const InputOf<A>& input) {
    if_present<A>(input, [&](const auto& present) { A::add(state, present); });
  }
};

template <class... As>
struct TakeInputs : SummaryFunction<As...> {
  template <class... Results>
  HMR_PORTABLE auto operator()(const Results&... results) const {
    return typename TakeInputs::Inputs(take_input<As>(results)...);
  }
};

// The states of one record. No aggregator with a fixed state has an argument.
template <class... As>
struct StatesOfInputs : SummaryFunction<As...> {
  template <class Inputs>
  HMR_PORTABLE auto operator()(const Inputs& inputs) const {
    typename StatesOfInputs::States states(As::zero({})...);
    StatesOfInputs::add(states, inputs, typename StatesOfInputs::Indices());
    return states;
  }
};

template <class... As>
struct StartStates : SummaryFunction<As...> {
  template <class... Results>
  HMR_PORTABLE auto operator()(const Results&... results) const {
    return StatesOfInputs<As...>()(TakeInputs<As...>()(results...));
  }
};

template <class... As>
struct AddInputs : SummaryFunction<As...> {
  template <class States, class Inputs>
  HMR_PORTABLE States operator()(States states, const Inputs& inputs) const {
    AddInputs::add(states, inputs, typename AddInputs::Indices());
    return states;
  }
};

template <class... As>
struct MergeStates : SummaryFunction<As...> {
  static constexpr bool kAddsFields = (As::kAddsFields && ...);

  template <class States>
  HMR_PORTABLE States operator()(States states, const States& others) const {
    merge(states, others, typename MergeStates::Indices());
    return states;
  }

 private:
  template <class States, std::size_t... I>
  HMR_PORTABLE static void merge(States& states, const States& others,
                                 std::index_sequence<I...> /*all*/) {
    (As::merge(std::get<I>(states), std::get<I>(others)), ...);
  }
};

template <class... As>
struct FinishStates : SummaryFunction<As...> {
  template <class States>
  HMR_PORTABLE auto operator()(const States& states) const {
    return finish(states, typename FinishStates::Indices());
  }

 private:
  template <class States, std::size_t... I>
  HMR_PORTABLE static auto finish(const States& states, std::index_sequence<I...> /*all*/) {
    return typename FinishStates::Results(FinishStates::template finish_one<As, I>(states)...);
  }
};

// These four count the distinct inputs of one aggregator, and put that number among the results.
template <std::size_t I>
struct ElementAt : MovesFields {
  template <class Tuple>
  HMR_PORTABLE const auto& operator()(const Tuple& tuple) const {
    return std::get<I>(tuple);
  }
};

struct OneIfPresent : MovesFields {
  template <class Input>
  HMR_PORTABLE std::int64_t operator()([[maybe_unused]] const Input& input) const {
    if constexpr (kIsA<Input, std::optional>) {
      return input ? 1 : 0;
    } else {
      return 1;
    }
  }
};

struct AsOnlyElement : MovesFields {
  template <class T>
  HMR_PORTABLE std::tuple<T> operator()(const T& value) const {
    return std::tuple<T>(value);
  }
};

template <std::size_t I>
struct ReplaceElement : MovesFields {
  template <class Tuple, class T>
  HMR_PORTABLE Tuple operator()(const std::pair<Tuple, T>& both) const {
    Tuple tuple = both.first;
    std::get<I>(tuple) = both.second;
    return tuple;
  }
};

}  // namespace hmr::detail
