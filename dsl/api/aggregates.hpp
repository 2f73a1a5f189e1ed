// The aggregates that summarize and summarize_by_key take. Each `f` is a lambda or a pointer to a
// member, and by default gives the value itself. If it returns an optional, absent values are left
// out.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <hmr/core/aggregators.hpp>
#include <hmr/cpu/aggregators.hpp>
#include <hmr/runtime/operators.hpp>

namespace hmr {
namespace detail {

template <template <class> class Aggregator, class F>
struct Aggregate {
  using Function = F;
  template <class Result>
  using Over = Aggregator<Result>;

  F f;
  SourceLine line;
  AggregateArgument argument{};
};

}  // namespace detail

namespace agg {

// The number of values, or of those for which `f` is not absent.
template <class F = detail::One>
auto count(F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::Aggregate<detail::CountOf, F>{std::move(f), line};
}

// Integers are summed in 64 bits, floats in a double, and decimals in a WideDecimal.
template <class F = detail::Same>
auto sum(F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::Aggregate<detail::SumOf, F>{std::move(f), line};
}

// Both have the type that `f` returns.
template <class F = detail::Same>
auto min(F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::Aggregate<detail::MinOf, F>{std::move(f), line};
}
template <class F = detail::Same>
auto max(F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::Aggregate<detail::MaxOf, F>{std::move(f), line};
}

// These four give a double, which is NaN if there are too few values.
template <class F = detail::Same>
auto mean(F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::Aggregate<detail::MeanOf, F>{std::move(f), line};
}
template <class F = detail::Same>
auto stddev(F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::Aggregate<detail::StddevOf, F>{std::move(f), line};
}
template <class F>
auto quantile(F f, double fraction, detail::SourceLine line = detail::SourceLine::here()) {
  if (detail::is_nan(fraction) || fraction < 0 || fraction > 1) {
    detail::refuse_argument("quantile", line, "the fraction must be from 0 to 1");
  }
  return detail::Aggregate<detail::QuantileOf, F>{std::move(f), line, {.fraction = fraction}};
}
template <class F = detail::Same>
auto median(F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return agg::quantile(std::move(f), 0.5, line);
}

template <class F = detail::Same>
auto count_distinct(F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::Aggregate<detail::CountDistinctOf, F>{std::move(f), line};
}
template <class F = detail::Same>
auto approx_count_distinct(F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::Aggregate<detail::ApproxCountDistinctOf, F>{std::move(f), line};
}

// A std::vector of the `count` greatest values, in descending order.
template <class F = detail::Same>
auto top(std::size_t count, F f = {}, detail::SourceLine line = detail::SourceLine::here()) {
  return detail::Aggregate<detail::TopOf, F>{std::move(f), line, {.count = count}};
}

}  // namespace agg
}  // namespace hmr
