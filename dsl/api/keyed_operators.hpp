// The operators that shuffle by key. HMR chooses the order of their results, which is the same in
// every action of a run.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/api/chain_parts.hpp>
#include <hmr/api/join_key.hpp>
#include <hmr/core/group_steps.hpp>
#include <hmr/core/reducers.hpp>
#include <hmr/cpu/ordering.hpp>

namespace hmr::detail {

struct ToVectors : KeepsGroupKey, LibraryFunction {
  template <class K, class V>
  std::pair<K, std::vector<V>> operator()(const K& key, const Group<V>& values) const {
    return {key, vector_of(values)};
  }
  template <class K, class V, class W>
  std::pair<K, std::pair<std::vector<V>, std::vector<W>>> operator()(const K& key,
                                                                     const Group<V>& left,
                                                                     const Group<W>& right) const {
    return {key, {vector_of(left), vector_of(right)}};
  }

  template <class V>
  static std::vector<V> vector_of(const Group<V>& values) {
    std::vector<V> all;
    all.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) all.push_back(values[i]);
    return all;
  }
};

template <class T, class Self>
class KeyedOperators {
  using K = typename PairParts<T>::Key;
  using V = typename PairParts<T>::Value;

 public:
  [[nodiscard]] auto keys(SourceLine line = SourceLine::here()) const {
    return if_keyed([&](const auto& pairs) { return pairs.map(FirstOf(), line); });
  }
  [[nodiscard]] auto values(SourceLine line = SourceLine::here()) const {
    return if_keyed([&](const auto& pairs) { return pairs.map(SecondOf(), line); });
  }

  // Turns each record into the pair of f(record) and the record.
  template <class F>
  [[nodiscard]] auto key_by(F f, SourceLine line = SourceLine::here()) const {
    static_assert(kIsMapper<F, T>, "key_by: the lambda must take one record and return its key");
    if constexpr (kIsMapper<F, T>) {
      return detail::extend<KeyBy, std::pair<MapResult<F, T>, T>>(
          self(), detail::bind<T>(std::move(f), line));
    } else {
      return Rejected();
    }
  }

  [[nodiscard]] auto distinct(SourceLine line = SourceLine::here()) const {
    return self().map(PairWithOne(), line).reduce_by_key(AddCounts(), line).keys(line);
  }

  [[nodiscard]] auto count_by_key(SourceLine line = SourceLine::here()) const {
    return if_keyed([&](const auto& pairs) {
      return pairs.map_values(One(), line).reduce_by_key(AddCounts(), line);
    });
  }

  // add(accumulator, value) and merge(accumulator, accumulator) each return an accumulator. `zero`
  // may be used any number of times.
  template <class A, class Add, class Merge>
  [[nodiscard]] auto aggregate_by_key(A zero, Add add, Merge merge,
                                      SourceLine line = SourceLine::here()) const {
    return if_keyed([&]<class Pairs>(const Pairs& pairs) {
      constexpr bool kFits = kIsAggregator<Add, A, ValueIn<Pairs>> && kIsReducer<Merge, A>;
      static_assert(
          kFits,
          "aggregate_by_key: the lambdas must take (accumulator, value) and (accumulator, "
          "accumulator), by value or const reference, and return an accumulator");
      if constexpr (kFits) {
        require_lossless<Add, A, ValueIn<Pairs>>();
        if (detail::adds_something<Merge>(zero)) {
          refuse_argument("aggregate_by_key", line,
                          "the initial value is added any number of times, so it must be 0: add "
                          "to the result instead");
        }
        return detail::extend<Seed, std::pair<K, A>>(pairs, Bound<Add>(std::move(add), line),
                                                     std::move(zero))
            .reduce_by_key(std::move(merge), line);
      } else {
        return Rejected();
      }
    });
  }

  // Calls f(key, auto& values) for each key, and keeps its results. The values come in the order of
  // the dataset, or in ascending order of order(value).
  template <class F>
  [[nodiscard]] auto map_groups(F f, SourceLine line = SourceLine::here()) const {
    return groups_to<void, Returns>(Unranked(), std::move(f), line);
  }
  template <class Order, class F>
    requires(!std::is_same_v<F, SourceLine>)
  [[nodiscard]] auto map_groups(Order order, F f, SourceLine line = SourceLine::here()) const {
    return groups_to<void, Returns>(std::move(order), std::move(f), line);
  }

  // Like map_groups, but f(key, auto& values, auto& emit) may emit any number of records.
  template <class U = void, class F>
  [[nodiscard]] auto flat_map_groups(F f, SourceLine line = SourceLine::here()) const {
    return groups_to<U, Emits>(Unranked(), std::move(f), line);
  }
  template <class U = void, class Order, class F>
    requires(!std::is_same_v<F, SourceLine>)
  [[nodiscard]] auto flat_map_groups(Order order, F f, SourceLine line = SourceLine::here()) const {
    return groups_to<U, Emits>(std::move(order), std::move(f), line);
  }

  // Pairs each key with a std::vector of its values.
  [[nodiscard]] auto group_by_key(SourceLine line = SourceLine::here()) const {
    return map_groups(ToVectors(), line);
  }

  // Calls f(key, auto& values, auto& others) for each key of either side, and keeps its results.
  // Without f, it pairs each key with a pair of std::vectors.
  template <class Other, class F = ToVectors>
  [[nodiscard]] auto cogroup(const Other& other, F f = {},
                             SourceLine line = SourceLine::here()) const {
    return with_same_keys(other, [&]<class Pairs, class W>(const Pairs& pairs,
                                                           std::type_identity<W>) {
      using Key = KeyIn<Pairs>;
      constexpr bool kFits = kGivesValue<F, const Key&, Group<V>&, Group<W>&>;
      static_assert(
          kFits,
          "cogroup: the lambda must take (key, auto& values, auto& others), and return a value");
      if constexpr (kFits) {
        using U = RecordFrom<F, const Key&, Group<V>&, Group<W>&>;
        return opened_by<U>(
            apply_operator<std::pair<K, std::pair<Packed, Packed>>>(
                {"cogroup", line, group_operator({KeyIdentity<Key>::kKeying})}, pairs, other),
            Cogroup<Bound<F>, U, V, W>{{std::move(f), line}});
      } else {
        return Rejected();
      }
    });
  }

  // An inner join, which gives a std::pair<K, std::pair<V, W>> for each match.
  template <class Other>
  [[nodiscard]] auto join(const Other& other, SourceLine line = SourceLine::here()) const {
    return joined<JoinKind::kInner>("join", other, line);
  }
  // A left outer join. The right value is a std::optional<W>, which is empty if there is no match.
  template <class Other>
  [[nodiscard]] auto left_join(const Other& other, SourceLine line = SourceLine::here()) const {
    return joined<JoinKind::kLeft>("left_join", other, line);
  }
  // A full outer join. Both values are optional, and unmatched pairs of either side are kept.
  template <class Other>
  [[nodiscard]] auto full_join(const Other& other, SourceLine line = SourceLine::here()) const {
    return joined<JoinKind::kFull>("full_join", other, line);
  }
  // Keeps the pairs whose key occurs in `other`, each once.
  template <class Other>
  [[nodiscard]] auto semi_join(const Other& other, SourceLine line = SourceLine::here()) const {
    return joined<JoinKind::kSemi>("semi_join", other, line);
  }
  // Keeps the pairs whose key does not occur in `other`.
  template <class Other>
  [[nodiscard]] auto anti_join(const Other& other, SourceLine line = SourceLine::here()) const {
    return joined<JoinKind::kAnti>("anti_join", other, line);
  }

  // Joins any records by `key(record)` and `other_key(other_record)`, and gives a std::pair of the
  // two records for each match.
  template <class Other, class F, class G>
  [[nodiscard]] auto join_on(const Other& other, F key, G other_key,
                             SourceLine line = SourceLine::here()) const {
    return joined_on<JoinKind::kInner>("join_on", other, std::move(key), std::move(other_key),
                                       line);
  }

  // Its second record is a std::optional, which is empty if there is no match.
  template <class Other, class F, class G>
  [[nodiscard]] auto left_join_on(const Other& other, F key, G other_key,
                                  SourceLine line = SourceLine::here()) const {
    return joined_on<JoinKind::kLeft>("left_join_on", other, std::move(key), std::move(other_key),
                                      line);
  }

  // These two keep the records that have a match, and those that have none.
  template <class Other, class F, class G>
  [[nodiscard]] auto semi_join_on(const Other& other, F key, G other_key,
                                  SourceLine line = SourceLine::here()) const {
    return joined_on<JoinKind::kSemi>("semi_join_on", other, std::move(key), std::move(other_key),
                                      line);
  }

  template <class Other, class F, class G>
  [[nodiscard]] auto anti_join_on(const Other& other, F key, G other_key,
                                  SourceLine line = SourceLine::here()) const {
    return joined_on<JoinKind::kAnti>("anti_join_on", other, std::move(key), std::move(other_key),
                                      line);
  }

 private:
  friend Self;
  template <class, class>
  friend class KeyedOperators;
  KeyedOperators() = default;

  struct Unranked {};

  // These name K and V lazily, so that an operator can first check that its records are pairs.
  template <class Pairs>
  using KeyIn = typename Pairs::value_type::first_type;
  template <class Pairs>
  using ValueIn = typename Pairs::value_type::second_type;

  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }

  template <class Build>
  [[nodiscard]] auto if_keyed(const Build& build) const {
    static_assert(kIsKeyed<T>,
                  "the records must be std::pair<Key, Value>; key_by makes such pairs");
    if constexpr (kIsKeyed<T>) {
      return build(self());
    } else {
      return Rejected();
    }
  }

  template <class Other, class Build>
  [[nodiscard]] auto with_same_keys(const Other& /*other*/, const Build& build) const {
    constexpr bool kFits =
        requires { requires kIsKeyed<T> && kIsDataset<Other> && std::is_same_v<KeyIn<Other>, K>; };
    static_assert(kFits || std::is_same_v<Other, Rejected>,
                  "both datasets must be of std::pair<Key, Value>, with the same type of key");
    if constexpr (kFits) {
      return build(self(), std::type_identity<ValueIn<Other>>());
    } else {
      return Rejected();
    }
  }

  template <JoinKind Kind, class Other>
  [[nodiscard]] auto joined(const char* name, const Other& other, SourceLine line) const {
    return with_same_keys(other, [&]<class Pairs, class W>(const Pairs& pairs,
                                                           std::type_identity<W>) {
      using Left = std::conditional_t<Kind == JoinKind::kFull, std::optional<ValueIn<Pairs>>, V>;
      using Right = std::conditional_t<Kind == JoinKind::kInner, W, std::optional<W>>;
      constexpr bool kOnlyFilters = Kind == JoinKind::kSemi || Kind == JoinKind::kAnti;
      using U = std::conditional_t<kOnlyFilters, T, std::pair<K, std::pair<Left, Right>>>;
      return apply_operator<U>(
          {name, line, join_operator(KeyIdentity<KeyIn<Pairs>>::kKeying, Kind)}, pairs, other);
    });
  }

  template <JoinKind Kind, class Other, class F, class G>
  [[nodiscard]] auto joined_on(const char* name, const Other& other, F key, G other_key,
                               SourceLine line) const {
    constexpr bool kFits = kIsMapper<F, T> && kIsDataset<Other> &&
                           requires { requires kIsMapper<G, typename Other::value_type>; };
    static_assert(kFits || std::is_same_v<Other, Rejected>,
                  "pass a dataset, and for each side a function from its record to its key");
    if constexpr (kFits) {
      using U = typename Other::value_type;
      using Key = CommonKey<MapResult<F, T>, MapResult<G, U>>;
      static_assert(!std::is_void_v<Key>,
                    "the two keys must have one type, or both be text, or be integers "
                    "that fit one type");
      if constexpr (!std::is_void_v<Key>) {
        const auto left =
            detail::extend<KeyBy, std::pair<Key, T>>(self(), detail::bind<T>(std::move(key), line));
        const auto right = detail::extend<KeyBy, std::pair<Key, U>>(
            other, detail::bind<U>(std::move(other_key), line));
        if constexpr (kMayBeAbsent<MapResult<F, T>> && kMayBeAbsent<MapResult<G, U>>) {
          using Pair = std::pair<Key, U>;
          return left
              .template joined<Kind>(name, detail::extend<KeepIf, Pair>(right, HasWholeKey()), line)
              .values(line);
        } else {
          return left.template joined<Kind>(name, right, line).values(line);
        }
      } else {
        return Rejected();
      }
    } else {
      return Rejected();
    }
  }

  template <class Emitted, class Giving, class Order, class F>
  [[nodiscard]] auto groups_to(Order order, F f, SourceLine line) const {
    return if_keyed([&]<class Pairs>(const Pairs& pairs) {
      using Key = KeyIn<Pairs>;
      constexpr bool kReturns = std::is_same_v<Giving, Returns>;
      constexpr bool kFits = kReturns ? kGivesValue<F, const Key&, Group<V>&>
                                      : kEmits<F, Emitted, const Key&, Group<V>&>;
      constexpr bool kOrders = std::is_same_v<Order, Unranked> || kIsMapper<Order, ValueIn<Pairs>>;
      static_assert(kFits || !kReturns,
                    "map_groups: the lambda must take (key, auto& values), and return a value");
      static_assert(kFits || kReturns,
                    "flat_map_groups<U>: name what is emitted, take (key, auto& values, auto& "
                    "emit), and return nothing");
      static_assert(kOrders, "the first lambda must take one value and return what to sort by");
      if constexpr (!kFits || !kOrders) {
        return Rejected();
      } else if constexpr (kReturns) {
        using U = RecordFrom<F, const Key&, Group<V>&>;
        return opened_by<U>(grouped(pairs, std::move(order), line),
                            MapGroups<Bound<F>, U, Giving, V>{{std::move(f), line}});
      } else {
        return opened_by<Emitted>(grouped(pairs, std::move(order), line),
                                  MapGroups<Bound<F>, Emitted, Giving, V>{{std::move(f), line}});
      }
    });
  }

  template <class Pairs, class Order>
  static auto grouped(const Pairs& pairs, Order order, SourceLine line) {
    using Key = KeyIn<Pairs>;
    GroupSpec how{KeyIdentity<Key>::kKeying};
    if constexpr (std::is_same_v<Order, Unranked>) {
      return apply_operator<std::pair<Key, Packed>>({"map_groups", line, group_operator(how)},
                                                    pairs);
    } else {
      using Rank = MapResult<Order, ValueIn<Pairs>>;
      how.order = KeyOrder<Rank, kColumnCount<Key>>::kOrdering;
      how.order_columns = kColumnCount<Rank>;
      return apply_operator<std::pair<Key, Packed>>(
          {"map_groups", line, group_operator(how)},
          detail::extend<RankValues, std::pair<Key, std::pair<Rank, V>>>(
              pairs, Bound<Order>(std::move(order), line)));
    }
  }
};

}  // namespace hmr::detail
