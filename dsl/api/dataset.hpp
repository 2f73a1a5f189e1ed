// Chain and Dataset, with the core operators that the others are built on. A narrow operator only
// extends the chain's type. Any other operator ends the chain in a sink, and passes that fused
// stage to the runtime as an untyped step.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/api/collected.hpp>
#include <hmr/api/keyed_operators.hpp>
#include <hmr/api/sequence_operators.hpp>
#include <hmr/api/summaries.hpp>
#include <hmr/api/writers.hpp>
#include <hmr/cpu/hand_step.hpp>
#include <hmr/cpu/kernel.hpp>
#include <hmr/runtime/plan.hpp>

namespace hmr {
namespace detail {

// The records of type T that come out of `Steps`, when they are fed from `Source`.
template <class T, class Source, class Steps>
class Chain : public KeyedOperators<T, Chain<T, Source, Steps>>,
              public SequenceOperators<T, Chain<T, Source, Steps>>,
              public Summaries<T, Chain<T, Source, Steps>>,
              public Writers<T, Chain<T, Source, Steps>> {
 public:
  using value_type = T;

  explicit Chain(NodePtr input, Steps steps = {})
      : input_(std::move(input)), steps_(std::move(steps)) {}

  // Transformations are lazy.

  template <class F>
  [[nodiscard]] auto map(F f, SourceLine line = SourceLine::here()) const {
    static_assert(kIsMapper<F, T>,
                  "map: the lambda must take one record and return a value, and not be mutable");
    if constexpr (kIsMapper<F, T>) {
      return detail::extend<Map, MapResult<F, T>>(*this, detail::bind<T>(std::move(f), line));
    } else {
      return Rejected();
    }
  }

  // A map with a hand-written kernel is a separate step, and is not fused with its neighbours.
  template <Literal File, Literal Name, std::uint64_t Site, class F, class... Arguments>
  [[nodiscard]] auto map(const HandKernel<File, Name, Site, F, Arguments...>& named,
                         SourceLine line = SourceLine::here()) const {
    constexpr bool kIsTwin = kIsTwinOfMap<F, T, Arguments...>;
    static_assert(kIsTwin,
                  "map: the twin must take a record and the arguments, and return a value");
    if constexpr (kIsTwin) {
      using U = MapResult<Twin<F, Arguments...>, T>;
      using Mapped = Map<NoSteps, Twin<Bound<F>, Arguments...>, U>;
      return Dataset<U>(map_node(
          records(line), make_hand_step<T>(named, Mapped{{}, named.bind(line)}, Store<U>(), line)));
    } else {
      return Rejected();
    }
  }

  // The keys do not change, so pairs that are partitioned by key need no further shuffle.
  template <class F>
  [[nodiscard]] auto map_values(F f, SourceLine line = SourceLine::here()) const {
    static_assert(kIsKeyed<T>, "map_values: the records must be std::pair<Key, Value>");
    if constexpr (kIsKeyed<T>) {
      using V = typename T::second_type;
      static_assert(
          kIsMapper<F, V>,
          "map_values: the lambda must take one value and return one, and not be mutable");
      if constexpr (kIsMapper<F, V>) {
        using U = std::pair<typename T::first_type, MapResult<F, V>>;
        return detail::extend<MapValues, U>(*this, detail::bind<V>(std::move(f), line));
      } else {
        return Rejected();
      }
    } else {
      return Rejected();
    }
  }

  template <class F>
  [[nodiscard]] auto filter(F f, SourceLine line = SourceLine::here()) const {
    static_assert(kIsPredicate<F, T>,
                  "filter: the lambda must take one record and return bool. It may change neither "
                  "the record nor its captures");
    if constexpr (kIsPredicate<F, T>) {
      using Longer = Filter<Steps, Bound<F>>;
      return Chain<T, Source, Longer>(input_, Longer{steps_, {std::move(f), line}});
    } else {
      return Rejected();
    }
  }

  // f(record, auto& emit) calls emit(U) any number of times.
  template <class U = void, class F>
  [[nodiscard]] auto flat_map(F f, SourceLine line = SourceLine::here()) const {
    static_assert(!std::is_void_v<U>, "flat_map: name what is emitted, as in flat_map<long>(...)");
    if constexpr (!std::is_void_v<U>) {
      static_assert(
          kIsEmitter<F, T, U>,
          "flat_map: the lambda must take (record, auto& emit), call emit, and return nothing");
      if constexpr (kIsEmitter<F, T, U>) {
        return detail::extend<FlatMap, U>(*this, Bound<F>(std::move(f), line));
      } else {
        return Rejected();
      }
    } else {
      return Rejected();
    }
  }

  // Reduces the values of each key to one. f must be associative and commutative.
  template <class F>
  [[nodiscard]] auto reduce_by_key(F f, SourceLine line = SourceLine::here()) const {
    static_assert(kIsKeyed<T>, "reduce_by_key: the records must be std::pair<Key, Value>");
    if constexpr (kIsKeyed<T>) {
      using K = typename T::first_type;
      using V = typename T::second_type;
      static_assert(kIsReducer<F, V>,
                    "reduce_by_key: the lambda must take two values and return one");
      if constexpr (kIsReducer<F, V>) {
        require_lossless<F, V>();
        const auto bound = detail::bind<V>(std::move(f), line);
        return Dataset<T>(reduce_by_key_node(
            input_, make_step<Source>(steps_, Combine<K, V, BoundFor<V, F>>{bound}, line),
            make_step<BatchSource<T>>(NoSteps(), Merge<K, V, BoundFor<V, F>>{bound}, line),
            KeyIdentity<K>::kKeying));
      } else {
        return Rejected();
      }
    } else {
      return Rejected();
    }
  }

  // Computes the records once, and keeps them on the rank and device that computed them.
  [[nodiscard]] Dataset<T> cache(SourceLine line = SourceLine::here()) const {
    return Dataset<T>(cache_node(records(line), line));
  }

  // Caches the records and also stores them in HMR_CHECKPOINT_DIR, where a rerun reads them.
  [[nodiscard]] Dataset<T> checkpoint(const std::string& name,
                                      SourceLine line = SourceLine::here()) const {
    return Dataset<T>(checkpoint_node(records(line), name, line));
  }

  // Configures the stage that contains these records. It runs from the previous source, cache or
  // shuffle up to and including the next cache, shuffle or action.
  [[nodiscard]] Chain with(const StageConfig& config, SourceLine line = SourceLine::here()) const {
    return Chain(configure_node(input_, config, line), steps_);
  }

  // explain prints the plan for collecting these records to rank 0's standard error, and
  // explanation returns it. Both are collective, and run no stage.
  void explain(Explain format = Explain::kText, SourceLine line = SourceLine::here()) const {
    print_plan_of(records(line), format, line);
  }
  [[nodiscard]] std::string explanation(Explain format = Explain::kText,
                                        SourceLine line = SourceLine::here()) const {
    return plan_of(records(line), format, line);
  }

  // Actions are collective, and give every rank the same value. They are not [[nodiscard]], since a
  // caller may want only their side effects.
  // NOLINTBEGIN(modernize-use-nodiscard)

  std::int64_t count(SourceLine line = SourceLine::here()) const {
    return only_row<std::int64_t>(fold_with(Count(), Sum<std::int64_t>(), line));
  }

  auto sum(SourceLine line = SourceLine::here()) const {
    static_assert(kIsNumber<T>, "sum: the records must be numbers; map them, or reduce");
    if constexpr (kIsDecimal<T>) {
      return map(ConvertTo<WideDecimal<kScaleOf<T>>>(), line).reduce({}, plus, line);
    } else if constexpr (std::is_integral_v<T> && sizeof(T) > 8) {
      return reduce(T(), plus, line);
    } else if constexpr (std::is_arithmetic_v<T>) {
      using Wide = WideSum<T>;
      const auto total = only_row<Wide>(fold_with(Sum<T>(), Sum<Wide>(), line));
      return static_cast<std::conditional_t<std::is_floating_point_v<T>, T, Wide>>(total);
    } else {
      return Rejected();
    }
  }

  // f must be associative, but need not be commutative. `identity` may be used any number of times.
  template <class F>
  auto reduce(const T& identity, F f, SourceLine line = SourceLine::here()) const {
    static_assert(kIsReducer<F, T>, "reduce: the lambda must take two records and return one");
    if constexpr (kIsReducer<F, T>) {
      require_lossless<F, T>();
      if (detail::adds_something<F>(identity)) {
        refuse_argument("reduce", line,
                        "the first argument is added any number of times, so it must be 0: add to "
                        "the result instead");
      }
      const auto bound = detail::bind<T>(std::move(f), line);
      const auto sink = [&] { return Reduce<T, BoundFor<T, F>>{detail::copy_of(identity), bound}; };
      const Rows result = fold_with(sink(), sink(), line);
      if constexpr (kHasViews<T>) retain(input_, result);
      return only_row<T>(result);
    } else {
      return Rejected();
    }
  }

  // Spark's reduce has no identity.
  template <class F>
  auto reduce(F /*f*/) const {
    static_assert(!std::is_same_v<F, F>,
                  "reduce: pass an identity before the lambda, as in reduce(0, hmr::plus)");
    return Rejected();
  }

  // The identity is converted to a record, so an identity of a wider type must fit in T.
  template <class Wider, class F>
    requires(kLoss<Wider, T> != Loss::kNone && std::is_arithmetic_v<Wider> &&
             (std::is_floating_point_v<Wider> || sizeof(Wider) > sizeof(T)))
  auto reduce(Wider identity, F f, SourceLine line = SourceLine::here()) const {
    if (!converts_exactly<T>(identity)) {
      refuse_argument(
          "reduce", line,
          "the first argument overflows the type of the records: map those to a wider one");
    }
    return reduce(static_cast<T>(identity), std::move(f), line);
  }

  // The kernel writes a partial result for each block, and its CPU twin combines those.
  template <Literal File, Literal Name, std::uint64_t Site, class F, class... Arguments>
  auto reduce(const T& identity, const HandKernel<File, Name, Site, F, Arguments...>& named,
              SourceLine line = SourceLine::here()) const {
    constexpr bool kIsTwin = kIsTwinOfReduce<F, T, Arguments...>;
    static_assert(kIsTwin,
                  "reduce: the twin must take two records and the arguments, and return one");
    if constexpr (kIsTwin) {
      const Reduce<T, Twin<Bound<F>, Arguments...>> sink{identity, named.bind(line)};
      const NodePtr partials =
          map_node(records(line), make_hand_step<T>(named, NoSteps(), sink, line));
      return only_row<T>(fold(partials, make_final_step<T>(sink, line), line));
    } else {
      return Rejected();
    }
  }

  // f(record, auto& acc) calls acc.add(index, value) or acc.add(offset, span).
  template <class Number = void, class F>
  auto accumulate(std::size_t size, F f, SourceLine line = SourceLine::here()) const {
    constexpr bool kFits = std::is_arithmetic_v<Number> && kIsWordSized<Number>;
    static_assert(kFits, "accumulate<T>: name the type of the sums, a number of 32 or 64 bits");
    if constexpr (kFits) {
      static_assert(
          kIsAccumulating<F, T, Number>,
          "accumulate: the lambda must take (record, auto& acc), call acc.add, and return nothing");
      if constexpr (kIsAccumulating<F, T, Number>) {
        const Rows result = fold_with(Accumulate<Number, Bound<F>>{size, {std::move(f), line}},
                                      Accumulate<Number, AddRow>{size, {}}, line);
        return only_row<std::vector<Number>>(result);
      } else {
        return Rejected();
      }
    } else {
      return Rejected();
    }
  }

  Collected<T> collect(SourceLine line = SourceLine::here()) const { return take(kAllRows, line); }

  Collected<T> take(std::size_t count, SourceLine line = SourceLine::here()) const {
    return Collected<T>(gather(records(line), count, line));
  }

  // Returns this rank's part of the records. The parts of ranks 0, 1 and so on are the dataset in
  // its order.
  Collected<T> collect_local(SourceLine line = SourceLine::here()) const {
    return Collected<T>(gather_local(records(line), line));
  }

  // NOLINTEND(modernize-use-nodiscard)

 private:
  template <class>
  friend class hmr::Dataset;
  template <class U, class From, class Then>
  friend NodePtr node_of(const Chain<U, From, Then>& chain, SourceLine line);
  template <template <class, class, class> class Next, class U, class R, class From, class Then,
            class F, class... Values>
  friend Chain<U, From, Next<Then, F, U>> extend(const Chain<R, From, Then>& chain, F f,
                                                 Values... values);

  [[nodiscard]] NodePtr records(SourceLine line) const {
    if constexpr (std::is_same_v<Chain, Chain<T, BatchSource<T>, NoSteps>>) {
      return input_;
    } else {
      return map_node(input_, make_step<Source>(steps_, Store<T>(), line));
    }
  }

  template <class Sink, class FinalSink>
  [[nodiscard]] Rows fold_with(Sink sink, FinalSink last, SourceLine line) const {
    return fold(map_node(input_, make_step<Source>(steps_, std::move(sink), line)),
                make_final_step<typename Sink::Written>(std::move(last), line), line);
  }

  template <class Result>
  static Result only_row(const Rows& rows) {
    return read_row<Result>(rows.batches.front().columns, 0);
  }

  NodePtr input_;
  Steps steps_;
};

template <class T, class Source, class Steps>
NodePtr node_of(const Chain<T, Source, Steps>& chain, SourceLine line) {
  return chain.records(line);
}

// Makes hmrc derive the flow of the stage that would store a chain, without a kernel for it.
template <class T, class Source, class Steps>
StageFlow show_flow(const Chain<T, Source, Steps>& /*chain*/) {
  return flow_of<Source, Steps, Store<T>>();
}

template <template <class, class, class> class Next, class U, class T, class Source, class Steps,
          class F, class... Values>
Chain<U, Source, Next<Steps, F, U>> extend(const Chain<T, Source, Steps>& chain, F f,
                                           Values... values) {
  return Chain<U, Source, Next<Steps, F, U>>(chain.input_,
                                             {chain.steps_, std::move(f), std::move(values)...});
}

}  // namespace detail

// A cheap, type-erased handle on any chain of T. The operators before and after it are not fused
// into one loop.
template <class T>
class Dataset : public detail::Chain<T, detail::BatchSource<T>, detail::NoSteps> {
  using Base = detail::Chain<T, detail::BatchSource<T>, detail::NoSteps>;

 public:
  // An unset handle, to be assigned later. Calling an operator on it throws.
  Dataset() : Base(nullptr) {}
  explicit Dataset(detail::NodePtr node) : Base(std::move(node)) {}
  template <class Source, class Steps>
  Dataset(const detail::Chain<T, Source, Steps>& chain,
          detail::SourceLine line = detail::SourceLine::here())
      : Base(chain.records(line)) {}
};

}  // namespace hmr
