// The two sinks of reduce_by_key, before and after the shuffle.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hmr/core/reducers.hpp>
#include <hmr/cpu/sinks.hpp>
#include <hmr/cpu/table.hpp>

namespace hmr::detail {

// Once the table is large, records wait in a short queue while their slots are
// fetched. Each hash is multiplied by Scramble first.
template <class K, class V, class F, std::uint64_t Scramble>
class TableConsumer {
 public:
  class State {
   public:
    template <class Sink>
    State(const Sink& /*sink*/, std::size_t memory_limit) : table_(memory_limit) {}
    template <class Sink>
    void flush(const Sink& /*sink*/, Output& out) {
      table_.flush(out);
    }

   private:
    friend TableConsumer;
    Table<K, V> table_;
  };

  template <class Sink>
  TableConsumer(const Sink& sink, Task& task)
      : f_(sink.f),
        table_(static_cast<State*>(task.state)->table_),
        task_(task),
        out_(*task.output),
        bypass_mask_(task.bypass_mask) {}

  void take(const std::pair<K, V>& record, std::uint64_t /*origin*/) {
    TableKey<K> key(record.first);
    const std::uint64_t hash = key.hash() * Scramble | 1;
    ++pairs_;
    if ((hash & bypass_mask_) != 0) {
      if constexpr (kPassesInRuns) {
        passing_[passed_] = {hash, key, record.second};
        if (++passed_ == passing_.size()) write_passing();
        return;
      }
      return bypass(out_, hash, std::move(key), detail::copy_of(record.second));
    }
    if constexpr (kMayQueue) {
      if (table_.is_crowded() && key.stands_alone()) {
        table_.prefetch(hash);
        queue_[queued_] = {hash, key, record.second};
        if (++queued_ == queue_.size()) empty_queue();
        return;
      }
    }
    add(hash, key, record.second);
  }

  // For a value that is not a V, and is worked into one.
  template <class Update, class Make>
  void take_with(const K& record_key, const Update& update, const Make& make) {
    TableKey<K> key(record_key);
    const std::uint64_t hash = key.hash() * Scramble | 1;
    ++pairs_;
    if ((hash & bypass_mask_) != 0) return bypass(out_, hash, std::move(key), make());
    table_.add(hash, key, update, make, out_);
  }

  void finish() {
    empty_queue();
    write_passing();
    task_.combined = {pairs_, table_.take_new_keys(), sizeof(Entry)};
  }

 private:
  // By value, so that the caller's copies can stay in registers.
  // NOLINTBEGIN(performance-unnecessary-value-param)
  __attribute__((noinline, flatten)) static void bypass(Output& out, std::uint64_t hash,
                                                        TableKey<K> key, V value) {
    write_row(out, hash, key.get(), value);
  }
  // NOLINTEND(performance-unnecessary-value-param)

  // Adding fields where they lie saves copying the whole value through the stack.
  void merge(V& held, const V& value) const {
    if constexpr (std::is_same_v<F, Plus> && SumsByField<V>) {
      detail::add_into(held, value);
    } else {
      detail::replace(held, reduce_into(f_, held, value));
    }
  }

  void add(std::uint64_t hash, TableKey<K>& key, const V& value) {
    table_.add(
        hash, key, [&](V& held) { merge(held, value); }, [&] { return detail::copy_of(value); },
        out_);
  }

  void empty_queue() {
    if constexpr (kMayQueue) {
      const std::span waiting(queue_.data(), std::exchange(queued_, 0));
      if (table_.bytes() <= kNearBytes) return add_hits_first(waiting);
      for (Entry& record : waiting) add(record.hash, record.key, record.value);
    }
  }

  // While the table is in cache, the time goes to mispredicted ends of probes. So the records whose
  // keys are in their first slots are picked out without a branch.
  template <class Waiting>
  void add_hits_first(Waiting waiting) {
    std::array<Entry*, kQueued> hits;
    std::array<Entry*, kQueued> slots;
    std::array<Entry*, kQueued> others;
    std::size_t found = 0;
    for (std::size_t i = 0; i < waiting.size(); ++i) {
      Entry& slot = table_.likely_slot(waiting[i].hash);
      hits[found] = others[i - found] = &waiting[i];
      slots[found] = &slot;
      found += slot.hash == waiting[i].hash ? 1 : 0;
    }
    std::size_t left = waiting.size() - found;
    for (std::size_t i = 0; i < found; ++i) {
      if (slots[i]->key == hits[i]->key) [[likely]] {
        merge(slots[i]->value, hits[i]->value);
      } else {
        others[left++] = hits[i];
      }
    }
    for (Entry* record : std::span(others).first(left))
      add(record->hash, record->key, record->value);
  }

  __attribute__((noinline)) void write_passing() {
    if constexpr (kPassesInRuns) {
      for (std::span rest(passing_.data(), std::exchange(passed_, 0)); !rest.empty();) {
        const RunWriter<std::pair<K, V>> run(out_, rest.size());
        for (std::size_t i = 0; i < run.size(); ++i) run.write(i, rest[i].key.get(), rest[i].value);
        run.commit([&](std::size_t i) { return rest[i].hash; });
        rest = rest.subspan(run.size());
      }
    }
  }

  using Entry = typename Table<K, V>::Entry;
  // A record with a view cannot wait: its bytes may be gone when `emit` returns.
  static constexpr bool kMayQueue = TableKey<K>::kMayStandAlone && !kHasViews<V> &&
                                    !contents_of<V>().containers && sizeof(Entry) <= 128 &&
                                    std::is_default_constructible_v<V> &&
                                    std::is_copy_assignable_v<V> && !kInAnalysis;
  static constexpr bool kPassesInRuns = kMayQueue && kHasFixedWidth<std::pair<K, V>>;
  static constexpr std::size_t kQueued = 64;
  static constexpr std::size_t kNearBytes = std::size_t{2} << 20;

  const F& f_;
  Table<K, V>& table_;
  Task& task_;
  Output& out_;
  std::uint64_t bypass_mask_;
  std::uint64_t pairs_ = 0;
  std::size_t queued_ = 0;
  std::size_t passed_ = 0;
  std::array<Entry, kMayQueue ? kQueued : 0> queue_;
  std::array<Entry, kPassesInRuns ? kQueued : 0> passing_;
};

template <class K, class V, class F>
class Consumer<Combine<K, V, F>> : public TableConsumer<K, V, F, 1> {
  using TableConsumer<K, V, F, 1>::TableConsumer;
};

// Whether two accumulators are different values, and not just two forms of one. A lone
// floating-point number may have been rounded. One among other fields is not compared, since a
// compensated sum has many forms.
template <class A>
bool surely_differ(const A& a, const A& b) {
  if constexpr (std::is_floating_point_v<A>) {
    const A tolerance = (a < 0 ? -a : a) * (sizeof(A) == sizeof(float) ? 1e-4F : 1e-12F);
    return a - b > tolerance || b - a > tolerance;
  } else if constexpr (Scalar<A> || Textual<A>) {
    return !detail::equal_keys(a, b);
  } else if constexpr (kIsA<A, std::pair> || kIsA<A, std::tuple> || HasFieldList<A>) {
    bool differ = false;
    for_each_index<std::tuple_size_v<FieldsOf<A>>>([&](auto index) {
      const auto& left = std::get<decltype(index)::value>(detail::fields_of(a));
      const auto& right = std::get<decltype(index)::value>(detail::fields_of(b));
      if constexpr (!std::is_floating_point_v<std::remove_cvref_t<decltype(left)>>)
        differ |= detail::surely_differ(left, right);
    });
    return differ;
  } else {
    return false;
  }
}

// Fuses a Seed step with the Combine after it, so that there is one accumulator for each key and
// not one for each record.
template <class Seeding, class Sink>
class Aggregator {
  using A = typename Sink::Written::second_type;

 public:
  Aggregator(const Seeding& seed, const Sink& sink, Task& task)
      : seed_(seed), sink_(sink), table_(sink, task) {}

  template <class K, class V>
  void take(const std::pair<K, V>& record, std::uint64_t /*origin*/) {
    table_.take_with(
        record.first,
        [&](A& held) {
          if constexpr (kChecksZero && !std::is_integral_v<A>) {
            if (!has_checked_zero_) [[unlikely]]
              check_zero(held, record.second);
          }
          detail::replace(held, detail::call_as<A>(seed_.f, std::move(held), record.second));
        },
        [&] {
          A first = detail::call_as<A>(seed_.f, detail::copy_of(seed_.argument), record.second);
          if constexpr (kChecksZero && std::is_integral_v<A>) {
            if (!std::exchange(has_checked_zero_, true)) require_neutral_for(first);
          }
          return first;
        });
  }
  void finish() { table_.finish(); }

 private:
  // With hmr::plus, the operator has checked the initial value already.
  static constexpr bool kChecksZero =
      !std::is_same_v<decltype(Sink::f), Plus> &&
      (!contents_of<A>().containers || std::is_same_v<A, std::string>);

  // Some merges are wrong for the initial value, such as one that joins texts with a comma. So this
  // first compares add(held, value) with merge(held, add(zero, value)), and passes the initial
  // value to the merge only if those differ.
  template <class V>
  HMR_COLD void check_zero(const A& held, const V& value) {
    has_checked_zero_ = true;
    const A afresh = detail::call_as<A>(seed_.f, seed_.argument, value);
    if (detail::surely_differ(detail::call_as<A>(seed_.f, held, value),
                              detail::call_as<A>(sink_.f, held, afresh))) {
      require_neutral_for(detail::call_as<A>(sink_.f, seed_.argument, held));
    }
  }

  HMR_COLD void require_neutral_for(const A& value) const {
    require(!detail::surely_differ(value, detail::call_as<A>(sink_.f, seed_.argument, value)),
            "aggregate_by_key: the initial value is used any number of times, so merging it must "
            "leave a value as it is");
  }

  const Seeding& seed_;
  const Sink& sink_;
  Consumer<Sink> table_;
  bool has_checked_zero_ = false;
};

// Rows arrive in the combiner's slot order. Without scrambling, they would cluster at one end of
// the table.
template <class K, class V, class F>
class Consumer<Merge<K, V, F>> : public TableConsumer<K, V, F, kHashFactor> {
  using TableConsumer<K, V, F, kHashFactor>::TableConsumer;
};

}  // namespace hmr::detail
