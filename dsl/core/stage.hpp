// A fused stage as a type: a source, the narrow steps, and a sink. This is only the description
// and the steps' logic; dsl/cpu and dsl/cuda each supply the loops. F is a Bound lambda on the
// host, and the functor that hmrc made of it in CUDA code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <hmr/core/columns.hpp>
#include <hmr/core/exact_integer.hpp>
#include <hmr/core/step_traits.hpp>

namespace hmr::detail {

struct RangeSource {
  using Record = std::int64_t;
};
struct LineSource {
  using Record = Str;
};
template <class T>
struct BatchSource {
  using Record = T;
};

// `push(record, next)` calls `next` with each record that comes out of the steps.
struct NoSteps {
  static constexpr StepTraits kTraits{Yield::kOne, StepTraits::kKeepsKeys};

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    next(record);
  }
};

template <class Before, class F, class U>
struct Map {
  static constexpr const char* kName = "map";
  static constexpr StepTraits kTraits = Before::kTraits.then(Yield::kOne, StepTraits::kChangesKeys);
  Before before;
  F f;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    before.push(record, [&](const auto& in) { next(static_cast<const U&>(f(in))); });
  }
};

// U is the new pair.
template <class Before, class F, class U>
struct MapValues {
  static constexpr const char* kName = "map_values";
  static constexpr StepTraits kTraits = Before::kTraits.then(Yield::kOne, StepTraits::kKeepsKeys);
  Before before;
  F f;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    before.push(record, [&](const auto& in) { next(U(in.first, f(in.second))); });
  }
};

// U is a pair of f(record) and the record.
template <class Before, class F, class U>
struct KeyBy {
  static constexpr const char* kName = "key_by";
  static constexpr StepTraits kTraits = Before::kTraits.then(Yield::kOne, StepTraits::kChangesKeys);
  Before before;
  F f;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    before.push(record, [&](const auto& in) { next(U(f(in), in)); });
  }
};

// U is the pair with f(value) before its value.
template <class Before, class F, class U>
struct RankValues {
  static constexpr const char* kName = "map_groups";
  static constexpr StepTraits kTraits = Before::kTraits.then(Yield::kOne, StepTraits::kKeepsKeys);
  Before before;
  F f;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    before.push(record, [&](const auto& in) {
      next(U(in.first, typename U::second_type(f(in.second), in.second)));
    });
  }
};

// U is the pair with f(argument, value) for its value.
template <class Before, class F, class U>
struct Seed {
  static constexpr const char* kName = "aggregate_by_key";
  static constexpr StepTraits kTraits = Before::kTraits.then(Yield::kOne, StepTraits::kKeepsKeys);
  Before before;
  F f;
  typename U::second_type argument;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    before.push(record, [&](const auto& in) {
      next(U(in.first, detail::call_as<typename U::second_type>(f, argument, in.second)));
    });
  }
};

template <class Before, class F>
struct Filter {
  static constexpr const char* kName = "filter";
  static constexpr StepTraits kTraits =
      Before::kTraits.then(Yield::kAtMostOne, StepTraits::kKeepsKeys);
  Before before;
  F f;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    before.push(record, [&](const auto& in) {
      if (f(in)) next(in);
    });
  }
};

// The `emit` of flat_map. It names U so that `emit({key, value})` works.
template <class U, class Next>
struct Emit {
  const Next& next;

  HMR_PORTABLE void operator()(const U& record) const { next(record); }
};

template <class Before, class F, class U>
struct FlatMap {
  static constexpr const char* kName = "flat_map";
  static constexpr StepTraits kTraits = Before::kTraits.then(Yield::kAny, StepTraits::kChangesKeys);
  Before before;
  F f;

  template <class In, class Next>
  HMR_PORTABLE void push(const In& record, const Next& next) const {
    Emit<U, Next> emit{next};
    before.push(record, [&](const auto& in) { f(in, emit); });
  }
};

// The `acc` of accumulate. `add(sums, index, term)` knows how this device keeps the sums.
template <class T, class Add>
class Accumulator {
 public:
  HMR_PORTABLE Accumulator(T* sums, std::size_t size, Add add = {})
      : sums_(sums), size_(size), add_(add) {}

  HMR_PORTABLE void add(std::size_t index, T value) const {
    require(index < size_, "acc.add: the index is past the size given to accumulate");
    add_(sums_, index, value);
  }

  template <class Value>
    requires(kLoss<Value, T> != Loss::kNone)
  HMR_PORTABLE void add(std::size_t index, Value value) const {
    add(index, detail::convert_exactly<T>(value));
  }

  // Adds values[i] * factor to the sum at offset + i.
  template <class Values, class Weight = T>
    requires requires(const Values& values) { values.data(); }
  HMR_PORTABLE void add(std::size_t offset, const Values& values, Weight factor = 1) const {
    const T weight = detail::convert_exactly<T>(factor);
    const std::size_t count = values.size();
    require(offset <= size_ && count <= size_ - offset,
            "acc.add: the span ends past the size given to accumulate");
    const auto* terms = values.data();
#ifdef __CUDA_ARCH__
    add_.add_span(offset, count, [&](unsigned i) { return scaled(terms[i], weight); });
#else
    // Runs of fixed lengths, since a short row would spend its time in a loop's tail.
    for (std::size_t next = 0; count - next >= 8; next += 8)
      add_run<8>(offset + next, terms + next, weight);
    if ((count & 4) != 0) add_run<4>(offset + (count & ~7UL), terms + (count & ~7UL), weight);
    if ((count & 2) != 0) add_run<2>(offset + (count & ~3UL), terms + (count & ~3UL), weight);
    if ((count & 1) != 0) add_run<1>(offset + count - 1, terms + count - 1, weight);
#endif
  }

 private:
  template <class Term>
  HMR_PORTABLE static T scaled(Term term, T weight) {
    return detail::multiply_exactly(detail::convert_exactly<T>(term), weight);
  }

  // All are read before any is added, so that they may be added at once.
  template <std::size_t Count, class Term>
  HMR_PORTABLE void add_run(std::size_t offset, const Term* terms, T weight) const {
    T run[Count];
    for (std::size_t i = 0; i < Count; ++i) run[i] = scaled(terms[i], weight);
    T* const sums = sums_;
    for (std::size_t i = 0; i < Count; ++i) add_(sums, offset + i, run[i]);
  }

  T* sums_;
  std::size_t size_;
  [[no_unique_address]] Add add_;
};

// f(value, record) as a T. A value that owns memory is handed over, so that a reducer which appends
// to it takes linear time.
template <class F, class T>
HMR_PORTABLE T reduce_into(const F& f, T& value, const T& record) {
  if constexpr (contents_of<T>().containers) {
    return detail::call_as<T>(f, std::move(value), record);
  } else {
    return detail::call_as<T>(f, std::as_const(value), record);
  }
}

// Sinks. Each writes records of type `Written`.

template <class T>
struct Store {
  static constexpr const char* kName = "store";
  using Written = T;
};

struct Count {
  static constexpr const char* kName = "count";
  using Written = std::int64_t;
};

// What a sum of Ts is kept in: 64 bits for integers, and at least a double.
template <class T>
using WideSum =
    std::conditional_t<std::is_floating_point_v<T>, decltype(T() + 0.0),
                       std::conditional_t<std::is_signed_v<T> || std::is_same_v<T, bool>,
                                          std::int64_t, std::uint64_t>>;

template <class T>
struct Sum {
  static constexpr const char* kName = "sum";
  using Written = WideSum<T>;
};

template <class T, class F>
struct Reduce {
  static constexpr const char* kName = "reduce";
  using Written = T;
  T identity;
  F f;
};

template <class T, class F>
struct Accumulate {
  static constexpr const char* kName = "accumulate";
  using Written = Span<T>;
  std::size_t size;
  F f;
};

// Before the shuffle: combines what it can, and tags each pair with its key's hash.
template <class K, class V, class F>
struct Combine {
  static constexpr const char* kName = "combine";
  using Written = std::pair<K, V>;
  F f;
};

// After the shuffle: one pair for each key of a bucket.
template <class K, class V, class F>
struct Merge {
  static constexpr const char* kName = "merge";
  using Written = std::pair<K, V>;
  F f;
};

// hmrc writes CUDA kernels for each instantiation whose lambdas are all marked.
template <class Source, class Steps, class Sink>
struct Stage {
  Steps steps;
  Sink sink;
};

// Visits the lambdas of a stage, or of a part of one, and the values that it was given.
template <class Part, class OnLambda, class OnValue>
void for_each_argument(Part& part, const OnLambda& on_lambda, const OnValue& on_value) {
  if constexpr (requires { part.sink; }) {
    for_each_argument(part.steps, on_lambda, on_value);
    for_each_argument(part.sink, on_lambda, on_value);
  }
  if constexpr (requires { part.before; }) for_each_argument(part.before, on_lambda, on_value);
  if constexpr (requires { part.f; }) on_lambda(part.f);
  if constexpr (requires { part.argument; }) on_value(part.argument);
  if constexpr (requires { part.identity; }) on_value(part.identity);
  if constexpr (requires { part.size; }) on_value(part.size);
}

}  // namespace hmr::detail
