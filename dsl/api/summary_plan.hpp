// Builds a summary from other operators. The input is read once, and then the aggregators take the
// cheapest way that serves them all:
//
// - Fixed states go through reduce_by_key, and growing ones through aggregate_by_key.
// - If there is a quantile, the inputs are grouped, and all aggregators run on each group.
// - Each count_distinct is a `distinct` and a count of its own, which is joined to the rest.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/api/aggregates.hpp>
#include <hmr/api/chain_parts.hpp>
#include <hmr/api/signatures.hpp>
#include <hmr/core/group.hpp>
#include <hmr/core/summary_steps.hpp>
#include <hmr/cpu/bound.hpp>
#include <hmr/cpu/ordering.hpp>

namespace hmr::detail {

template <class... As>
struct SummarizeGroup : SummaryFunction<As...> {
  template <class States, class Inputs>
  auto operator()(States states, const Group<Inputs>& group) const {
    return [&]<std::size_t... I>(std::index_sequence<I...> all) {
      for (std::size_t row = 0; row < group.size(); ++row)
        SummarizeGroup::add(states, group[row], all);
      return typename SummarizeGroup::Results(finish<As, I>(states, group)...);
    }(typename SummarizeGroup::Indices());
  }

 private:
  template <class A, std::size_t I, class States, class Inputs>
  static auto finish(const States& states, [[maybe_unused]] const Group<Inputs>& group) {
    if constexpr (A::kAggregation == Aggregation::kWholeGroup) {
      return A::finish(std::get<I>(states), [&](const auto& visit) {
        for (std::size_t row = 0; row < group.size(); ++row)
          if_present<A>(std::get<I>(group[row]), visit);
      });
    } else {
      return SummarizeGroup::template finish_one<A, I>(states);
    }
  }
};

// The step that unpacks a group of inputs. Its `argument` is the states of no values.
template <class F, class Inputs, class States, class U>
struct SummarizeGroups {
  static constexpr const char* kName = "summarize";
  static constexpr StepTraits kTraits{Yield::kAny, StepTraits::kKeepsKeys};
  F f;
  States argument;

  template <class K, class Next>
  void push(const std::pair<K, Packed>& record, const Next& next) const {
    next(U(record.first, f(argument, Group<Inputs>(record.second))));
  }
};

template <class Scope, class T>
using ScopeKey = std::decay_t<decltype(Scope::key_of(std::declval<const T&>()))>;
template <class Scope, class T>
using ScopeValue = std::decay_t<decltype(Scope::value_of(std::declval<const T&>()))>;

template <class A, class V>
concept AggregateOf = kIsMapper<typename A::Function, V>;

template <class V, class... Aggregates>
inline constexpr bool kAreAggregatesOf =
    sizeof...(Aggregates) != 0 && (AggregateOf<Aggregates, V> && ...);

// T is the input's record, and As are the aggregators.
template <class Scope, class T, class... As>
class SummaryPlan {
  using K = ScopeKey<Scope, T>;
  using Inputs = typename SummaryFunction<As...>::Inputs;
  using States = typename SummaryFunction<As...>::States;

  template <Aggregation Kind>
  static constexpr std::size_t kCount = ((As::kAggregation == Kind ? 1 : 0) + ...);

 public:
  using Results = typename SummaryFunction<As...>::Results;
  static constexpr bool kHasFixedStates = kCount<Aggregation::kFixedState> == sizeof...(As);

  template <class... Aggregates>
  explicit SummaryPlan(const Aggregates&... aggregates)
      : line_(std::get<0>(std::tie(aggregates...)).line), zero_(As::zero(aggregates.argument)...) {}

  // Returns the pairs of a key and its Results. `measured` has a Measure step for each aggregator.
  template <class Measures>
  [[nodiscard]] auto by_key(const Measures& measured) const {
    if constexpr (kHasFixedStates) {
      return finished(summarized<StartStates<As...>, States>(measured).reduce_by_key(
          MergeStates<As...>(), line_));
    } else if constexpr (kCount<Aggregation::kDistinct> == 0) {
      return aggregated(summarized<TakeInputs<As...>, Inputs>(measured));
    } else if constexpr (sizeof...(As) == 1) {
      return distinct_counts<0>(summarized<TakeInputs<As...>, Inputs>(measured))
          .map_values(AsOnlyElement(), line_);
    } else {
      const auto inputs = summarized<TakeInputs<As...>, Inputs>(measured).cache(line_);
      return with_distinct_counts<0, As...>(aggregated(inputs), inputs);
    }
  }

  // Returns the Results of all records.
  template <class Measures>
  [[nodiscard]] Results overall(const Measures& measured) const {
    if constexpr (kHasFixedStates) {
      // The last state counts the records.
      using Counted = SummaryFunction<As..., CountOf<std::int64_t>>;
      const auto states =
          summarized<StartStates<As..., CountOf<std::int64_t>>, typename Counted::States>(
              measure(measured, agg::count(One(), line_)))
              .values(line_)
              .reduce(std::tuple_cat(zero_, std::tuple<std::int64_t>(0)),
                      MergeStates<As..., CountOf<std::int64_t>>(), line_);
      if (std::get<sizeof...(As)>(states) != 0) return FinishStates<As...>()(states);
    } else {
      auto rows = by_key(measured).collect(line_);
      if (!rows.empty()) return std::move(rows).front().second;
    }
    if constexpr ((As::kNeedsValue || ...)) {
      refuse_argument("summarize", line_,
                      "there are no records, so there is no min or max: let its function return a "
                      "std::optional");
    } else {
      return FinishStates<As...>()(zero_);
    }
  }

  // Adds a Measure step for each aggregate.
  template <class Records, class First, class... Rest>
  static auto measure(const Records& records, First first, Rest... rest) {
    auto longer = detail::extend<MeasureStep, T>(
        records, detail::bind<ScopeValue<Scope, T>>(std::move(first.f), first.line));
    if constexpr (sizeof...(Rest) == 0) {
      return longer;
    } else {
      return measure(longer, std::move(rest)...);
    }
  }

 private:
  template <class Before, class F, class U>
  using MeasureStep = Measure<Before, F, Scope, U>;
  template <class Before, class F, class U>
  using SummarizeStep = Summarize<Before, F, Scope, U>;

  template <class F, class Value, class Measures>
  [[nodiscard]] auto summarized(const Measures& measured) const {
    return detail::extend<SummarizeStep, std::pair<K, Value>>(measured,
                                                              detail::bind<T>(F(), line_));
  }

  template <class Pairs>
  [[nodiscard]] auto finished(const Pairs& states) const {
    return states.map_values(FinishStates<As...>(), line_);
  }

  template <class Pairs>
  [[nodiscard]] auto aggregated(const Pairs& inputs) const {
    if constexpr (kCount<Aggregation::kWholeGroup> != 0) {
      using U = std::pair<K, Results>;
      return opened_by<U>(
          apply_operator<std::pair<K, Packed>>(
              {"summarize", line_, group_operator({KeyIdentity<K>::kKeying})}, inputs),
          SummarizeGroups<Bound<SummarizeGroup<As...>>, Inputs, States, U>{{{}, line_}, zero_});
    } else if constexpr (kCount<Aggregation::kGrowingState> != 0) {
      return finished(
          inputs.aggregate_by_key(zero_, AddInputs<As...>(), MergeStates<As...>(), line_));
    } else {
      return finished(inputs.map_values(StatesOfInputs<As...>(), line_)
                          .reduce_by_key(MergeStates<As...>(), line_));
    }
  }

  template <std::size_t I, class Pairs>
  [[nodiscard]] auto distinct_counts(const Pairs& inputs) const {
    return inputs.map_values(ElementAt<I>(), line_)
        .distinct(line_)
        .map_values(OneIfPresent(), line_)
        .reduce_by_key(AddCounts(), line_);
  }

  // A is aggregator number I, and Later are those after it.
  template <std::size_t I, class A, class... Later, class Summaries, class Pairs>
  [[nodiscard]] auto with_distinct_counts(const Summaries& summaries, const Pairs& inputs) const {
    auto complete = [&] {
      if constexpr (A::kAggregation == Aggregation::kDistinct) {
        return summaries.join(distinct_counts<I>(inputs), line_)
            .map_values(ReplaceElement<I>(), line_);
      } else {
        return summaries;
      }
    }();
    if constexpr (sizeof...(Later) == 0) {
      return complete;
    } else {
      return with_distinct_counts<I + 1, Later...>(complete, inputs);
    }
  }

  SourceLine line_;
  States zero_;
};

template <class Scope, class T, class... As>
struct LeanPlan {
  using Type = SummaryPlan<Scope, T, typename Beside<As, As...>::Type...>;
};

template <class Scope, class T, class... Aggregates>
using SummaryPlanFor =
    typename LeanPlan<Scope, T,
                      typename Aggregates::template Over<
                          MapResult<typename Aggregates::Function, ScopeValue<Scope, T>>>...>::Type;

}  // namespace hmr::detail
