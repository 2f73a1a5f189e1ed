// The operators that sort records, or depend on their positions.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <hmr/api/chain_parts.hpp>
#include <hmr/api/collected.hpp>
#include <hmr/core/group_steps.hpp>
#include <hmr/core/reducers.hpp>
#include <hmr/cpu/kernel.hpp>
#include <hmr/cpu/ordering.hpp>

namespace hmr::detail {

// Gives each chunk of a prefix_sum the total of all the chunks before it. The step that computes
// the totals uses the same F, so that step already reports what F depends on.
template <class F, class T>
struct CarryTotals : LibraryFunction {
  F f;

  void operator()(const Group<T>& totals, auto& emit) const {
    std::optional<T> before;
    for (std::size_t i = 0; i < totals.size(); ++i) {
      emit(before);
      before.emplace(before ? reduce_into(f, *before, totals[i]) : totals[i]);
    }
  }
};

// The sort operator for records whose key is in their first columns.
template <class K>
OperatorPtr sorting_by() {
  return sort_operator({KeyOrder<K>::kOrdering, kColumnCount<K>});
}

template <class T, class Self>
class SequenceOperators {
 public:
  // All three sorts are stable, and put the whole dataset in ascending order.
  [[nodiscard]] auto sort(SourceLine line = SourceLine::here()) const {
    return apply_operator<T>({"sort", line, sorting_by<T>()}, self());
  }

  [[nodiscard]] auto sort_by_key(SourceLine line = SourceLine::here()) const {
    static_assert(kIsKeyed<T>, "sort_by_key: the records must be std::pair<Key, Value>");
    if constexpr (kIsKeyed<T>) {
      return apply_operator<T>({"sort_by_key", line, sorting_by<typename T::first_type>()}, self());
    } else {
      return Rejected();
    }
  }

  template <class F>
  [[nodiscard]] auto sort_by(F f, SourceLine line = SourceLine::here()) const {
    static_assert(kIsMapper<F, T>, "sort_by: the lambda must take one record and return its key");
    if constexpr (!kIsMapper<F, T>) {
      return Rejected();
    } else if constexpr (kPrefixIsExact<MapResult<F, T>> && !contents_of<T>().containers) {
      using K = MapResult<F, T>;
      // hmrc does not see a struct's containers here, so it is also shown the next branch's stage.
      if constexpr (kInAnalysis) show_flow(self().key_by(f, line));
      const auto bound = std::make_shared<const Bound<F>>(std::move(f), line);
      WireDigest captures;
      bound->write_captures(captures);
      using KeyOf = Map<NoSteps, Bound<F>, K>;
      constexpr StageFlow kFlow = FlowOf<T, KeyOf, Store<K>>::get();
      const Ordering ordering{computed_prefixes<T, K, Bound<F>>, nullptr, bound.get(), false,
                              key_layout<Comparing::kForOrder, K>()};
      SortSpec spec{ordering, 0, bound, captures.value(), mark_of_code<Bound<F>>, kFlow};
      if constexpr (kIsTransparent<F> || kInAnalysis) {
        spec.key_step = make_step<BatchSource<T>>(KeyOf{{}, *bound}, Store<K>(), line);
      }
      return apply_operator<T>({"sort_by", line, sort_operator(std::move(spec))}, self());
    } else {
      return apply_operator<T>({"sort_by", line, sorting_by<MapResult<F, T>>()},
                               self().key_by(std::move(f), line));
    }
  }

  // An action that returns the `count` greatest records, or those with the greatest f(record), in
  // descending order. Equal records keep their order.
  template <class F = Same>
  // NOLINTNEXTLINE(modernize-use-nodiscard): as for any action
  auto top_k(std::size_t count, F f = {}, SourceLine line = SourceLine::here()) const {
    static_assert(kIsMapper<F, T>, "top_k: the lambda must take one record and return its key");
    if constexpr (kIsMapper<F, T>) {
      const Ordering& ordering = KeyOrder<Descending<MapResult<F, T>>>::kOrdering;
      if constexpr (std::is_same_v<F, Same>) {
        return Collected<T>(gather_top(node_of(self(), line), count, ordering, kSchema<T>, line));
      } else {
        const NodePtr keyed = node_of(self().key_by(std::move(f), line), line);
        return Collected<T>(gather_top(keyed, count, ordering, kSchema<T>, line));
      }
    } else {
      return Rejected();
    }
  }

  // Appends the records of `other` to these.
  template <class Other>
  [[nodiscard]] auto union_with(const Other& other, SourceLine line = SourceLine::here()) const {
    constexpr bool kFits =
        requires { requires kIsDataset<Other> && std::is_same_v<typename Other::value_type, T>; };
    static_assert(kFits || std::is_same_v<Other, Rejected>,
                  "union_with: both datasets must have the same type of record");
    if constexpr (kFits) {
      return apply_operator<T>({"union_with", line, union_operator()}, self(), other);
    } else {
      return Rejected();
    }
  }

  // Pairs the records at equal positions. Both datasets must have the same length.
  template <class Other>
  [[nodiscard]] auto zip(const Other& other, SourceLine line = SourceLine::here()) const {
    static_assert(kIsDataset<Other> || std::is_same_v<Other, Rejected>,
                  "zip: the argument must be a dataset");
    if constexpr (kIsDataset<Other>) {
      using U = typename Other::value_type;
      return apply_operator<std::pair<T, U>>({"zip", line, zip_operator()}, self(), other);
    } else {
      return Rejected();
    }
  }

  // Pairs each record with its position, counted from 0.
  [[nodiscard]] auto zip_with_index(SourceLine line = SourceLine::here()) const {
    return apply_operator<std::pair<T, std::int64_t>>(
        {"zip_with_index", line, zip_with_index_operator()}, self());
  }

  // The inclusive scan of the records with the associative f.
  template <class F = Plus>
  [[nodiscard]] auto prefix_sum(F f = {}, SourceLine line = SourceLine::here()) const {
    static_assert(kIsReducer<F, T>, "prefix_sum: the lambda must take two records and return one");
    if constexpr (kIsReducer<F, T>) {
      require_lossless<F, T>();
      constexpr std::uint64_t kChunk = 256;  // one thread runs through the chunks' totals
      const auto bound = detail::bind<T>(std::move(f), line);
      const CarryTotals<BoundFor<T, F>, T> carry{{}, bound};
      const auto chunks =
          apply_operator<Packed>({"prefix_sum", line, chunk_operator(kChunk, kChunk)}, self());
      const auto carries = opened_by<T>(chunks, FoldChunks<BoundFor<T, F>, T>{bound})
                               .repartition(1, line)
                               .template map_partitions<std::optional<T>>(carry, line);
      return opened_by<T>(chunks.zip(carries, line), ScanChunks<BoundFor<T, F>, T>{bound});
    } else {
      return Rejected();
    }
  }

  // Calls f(auto& window) for each run of `length` consecutive records that starts at a multiple of
  // `step`, and keeps its results.
  template <class F>
  [[nodiscard]] auto window(std::size_t length, std::size_t step, F f,
                            SourceLine line = SourceLine::here()) const {
    constexpr bool kFits = kGivesValue<F, Group<T>&>;
    static_assert(kFits, "window: the lambda must take (auto& window), and return a value");
    if constexpr (kFits) {
      if (length == 0 || step == 0 || length > INT32_MAX || step > INT32_MAX) {
        refuse_argument("window", line, "the length and the step must be from 1 to 2147483647");
      }

      using U = RecordFrom<F, Group<T>&>;
      return opened_by<U>(
          apply_operator<Packed>({"window", line, window_operator(length, step)}, self()),
          MapWindows<Bound<F>, U, T>{{std::move(f), line}, {length, step}});
    } else {
      return Rejected();
    }
  }
  template <class F>
    requires(!std::is_integral_v<F>)
  [[nodiscard]] auto window(std::size_t length, F f, SourceLine line = SourceLine::here()) const {
    return window(length, 1, std::move(f), line);
  }

  // Keeps each record with probability `fraction`. The choice depends only on `seed` and the
  // record's position.
  [[nodiscard]] auto sample(double fraction, std::uint64_t seed = 0,
                            SourceLine line = SourceLine::here()) const {
    if (is_nan(fraction) || fraction < 0 || fraction > 1) {
      refuse_argument("sample", line, "the fraction must be from 0 to 1");
    }
    return apply_operator<T>({"sample", line, sample_operator(fraction, seed)}, self());
  }

  // Spark's first argument says whether to sample with replacement, and would pass for a fraction.
  template <std::same_as<bool> Flag>
  [[nodiscard]] auto sample(Flag /*with_replacement*/, auto... /*rest*/) const {
    static_assert(!std::same_as<Flag, bool>,
                  "sample: pass the fraction and a seed; no record is picked twice");
    return Rejected();
  }

  // The same records in the same order, in `parts` even partitions that are spread over the ranks.
  [[nodiscard]] auto repartition(std::int64_t parts, SourceLine line = SourceLine::here()) const {
    if (parts < 1) refuse_argument("repartition", line, "there must be at least one part");
    return apply_operator<T>(
        {"repartition", line, repartition_operator(static_cast<std::uint64_t>(parts))}, self());
  }

  // f(auto& records, auto& emit) is called on a CPU for each partition that is not empty.
  template <class U = void, class F>
  [[nodiscard]] auto map_partitions(F f, SourceLine line = SourceLine::here()) const {
    constexpr bool kFits = kEmits<F, U, Group<T>&>;
    static_assert(kFits,
                  "map_partitions<U>: name what is emitted, take (auto& records, auto& emit), and "
                  "return nothing");
    if constexpr (kFits) {
      using Step = MapPartitions<Bound<F>, U>;
      return Chain<U, PartitionSource<T>, Step>(node_of(self(), line), Step{{std::move(f), line}});
    } else {
      return Rejected();
    }
  }

 private:
  friend Self;
  SequenceOperators() = default;

  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace hmr::detail
