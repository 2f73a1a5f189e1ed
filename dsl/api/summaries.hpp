// The operators that reduce with built-in aggregates.
#pragma once

#include <array>
#include <optional>
#include <type_traits>
#include <utility>

#include <hmr/api/signatures.hpp>
#include <hmr/api/summary_plan.hpp>
#include <hmr/core/decimal.hpp>
#include <hmr/core/reducers.hpp>
#include <hmr/core/wide_decimal.hpp>

namespace hmr::detail {

template <class T, class Self>
class Summaries {
 public:
  // The result is empty if there are no records.
  [[nodiscard]] std::optional<T> min(SourceLine line = SourceLine::here()) const {
    return self().map(ConvertTo<std::optional<T>>(), line).reduce(std::nullopt, minimum, line);
  }
  [[nodiscard]] std::optional<T> max(SourceLine line = SourceLine::here()) const {
    return self().map(ConvertTo<std::optional<T>>(), line).reduce(std::nullopt, maximum, line);
  }

  [[nodiscard]] Moments moments(SourceLine line = SourceLine::here()) const {
    static_assert(kIsNumber<T>, "the records must be numbers");
    if constexpr (kIsNumber<T>) {
      return self().map(ConvertTo<Moments>(), line).reduce({}, plus, line);
    } else {
      return {};
    }
  }
  [[nodiscard]] double mean(SourceLine line = SourceLine::here()) const {
    return moments(line).mean();
  }
  [[nodiscard]] double variance(SourceLine line = SourceLine::here()) const {
    return moments(line).variance();
  }

  // Pairs each key with a std::tuple of the aggregates of its values.
  template <class... Aggregates>
  [[nodiscard]] auto summarize_by_key(Aggregates... aggregates) const {
    static_assert(
        kIsKeyed<T>,
        "summarize_by_key: the records must be std::pair<Key, Value>; key_by makes such pairs");
    if constexpr (kIsKeyed<T>) {
      constexpr bool kFits = kAreAggregatesOf<typename T::second_type, Aggregates...>;
      static_assert(
          kFits, "summarize_by_key: pass aggregates of hmr::agg, whose functions take one value");
      if constexpr (kFits) {
        const SummaryPlanFor<ByKey, T, Aggregates...> plan(aggregates...);
        return plan.by_key(plan.measure(self(), std::move(aggregates)...));
      } else {
        return Rejected();
      }
    } else {
      return Rejected();
    }
  }

  // An action that returns a std::tuple of the aggregates of all records.
  template <class... Aggregates>
  [[nodiscard]] auto summarize(Aggregates... aggregates) const {
    constexpr bool kFits = kAreAggregatesOf<T, Aggregates...>;
    static_assert(kFits, "summarize: pass aggregates of hmr::agg, whose functions take one record");
    if constexpr (kFits) {
      const SummaryPlanFor<Overall, T, Aggregates...> plan(aggregates...);
      return plan.overall(plan.measure(self(), std::move(aggregates)...));
    } else {
      return std::array<Rejected, sizeof...(Aggregates)>();
    }
  }

 private:
  friend Self;
  Summaries() = default;

  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace hmr::detail
