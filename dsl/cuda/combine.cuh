// The kernel of reduce_by_key, on both sides of the shuffle. A pair passes up to three levels:
//
// 1. The lanes of a warp that have the same key fold their values, so a hot key costs one update.
// 2. The block's table in shared memory takes all pairs if the keys are few, and the frequent ones
//    if they are skewed. A warp that mostly misses it stops trying.
// 3. The task's table in global memory takes the rest, and in the end the blocks' tables too. Each
//    bucket has a part of it, so its slots are already in the order of the shuffle.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <hmr/core/reducers.hpp>
#include <hmr/cuda/feed.cuh>
#include <hmr/cuda/hash_table.cuh>
#include <hmr/cuda/keep_views.cuh>

namespace hmr::detail {

// With this much, a multiprocessor of an H100 holds three quarters of the threads that it can run.
inline constexpr std::size_t kMostBlockTableBytes = std::size_t{32} << 10;

template <class K, class V>
constexpr unsigned block_table_slots() {
  const std::size_t fit = kMostBlockTableBytes / (sizeof(std::uint64_t) + sizeof(K) + sizeof(V));
  return fit < 16 ? 0 : std::bit_floor(fit);
}

// Its members are arrays of bytes, since no constructor runs on shared memory.
template <class K, class V, unsigned Slots>
struct BlockTable {
  std::uint64_t tags[Slots];
  alignas(K) std::byte keys[Slots * sizeof(K)];
  alignas(V) std::byte values[Slots * sizeof(V)];
};

// The full slots of the task's table.
template <class K, class V>
struct SlotSource {
  using Record = std::pair<K, V>;
};

template <class K, class V>
struct Loader<SlotSource<K, V>, 1> : NumberLoader {
  using NumberLoader::NumberLoader;

  __device__ void visit(unsigned /*i*/, const auto& take) const {
    const TableView& table = task_.table;
    const std::uint64_t slot = first_ + lane_id();
    if (table.tags[slot] == 0) return;
    take(std::pair<K, V>(static_cast<const K*>(table.keys)[slot],
                         static_cast<const V*>(table.values)[slot]));
  }
};

// Folds the values of those `lanes` that have equal keys into the first of them. Returns how many
// pairs the caller's pair now represents, which is zero if another lane has absorbed it.
template <class K, class V, class F>
__device__ unsigned fold_equal_keys(LaneMask lanes, TaggedPair<K, V>& pair, const F& f,
                                    bool has_native_atomics) {
  if (has_native_atomics) {
    // __match_any_sync costs more than a few contended native atomics. So the fold is skipped
    // unless a quarter of the lanes have the same tag as their next lane.
    const LaneMask later = lanes & lanes_above();
    const std::uint64_t next = shuffle(pair.tag, first_lane(later != 0 ? later : lanes), lanes);
    if (4 * __popc(__ballot_sync(lanes, next == pair.tag)) < __popc(lanes)) return 1;
  }
  const bool is_whole = (pair.tag & kTagIsKey) != 0;
  const bool is_private = has_local_views(pair.value) || (!is_whole && has_local_views(pair.key));
  LaneMask peers = __match_any_sync(lanes, is_private ? lane_id() : pair.tag);
  if (__any_sync(lanes, !is_whole && __popc(peers) > 1)) {
    const K first = detail::shuffle(pair.key, first_lane(peers), lanes);
    const bool is_equal = is_whole || is_private || equal_keys(first, pair.key);
    const LaneMask equal = __ballot_sync(lanes, is_equal);
    peers = is_equal ? peers & equal : 1U << lane_id();
  }
  pair.value = fold_peers(lanes, peers, pair.value, f);
  return (peers & lanes_below()) == 0 ? __popc(peers) : 0;
}

// A flat_map gives its pairs at different times in different lanes. Each lane calls this with each
// of its pairs, and then with none until no lane has any, so all 32 take part in every vote. This
// function and the next are not inlined, so that all calls of `emit` reach the same instructions.
static __device__ __noinline__ LaneMask lanes_with_pairs(bool has_pair) {
  return __ballot_sync(kAllLanes, has_pair);
}

template <class K, class V, class F>
__device__ __noinline__ std::pair<V, unsigned> fold_with_other_lanes(TaggedPair<K, V> pair,
                                                                     const F& f,
                                                                     bool has_native_atomics) {
  const unsigned count = fold_equal_keys(lanes_with_pairs(true), pair, f, has_native_atomics);
  return {pair.value, count};
}

template <class K, class V, class F, class Ops, unsigned Slots, class Feed>
class PairCombiner {
 public:
  __device__ PairCombiner(const DeviceTask& task, const F& f, const Feed& feed)
      : task_(task), f_(f), feed_(feed), uses_block_table_(task.table.has_block_tables) {}

  // The whole warp calls it.
  __device__ void add_tile() {
    using Atomics = FieldAtomics<V, Ops>;
    const bool has_native_atomics =
        uses_block_table_ ? Atomics::kAreNativeInShared : Atomics::kApply;
    // A pair with views must be added while the steps' variables are alive.
    if constexpr (kYield<typename Feed::Steps> != Yield::kAny && !kHasViews<std::pair<K, V>>) {
      Pair pair{0, blank<K>(), blank<V>()};
      feed_.push([&](const std::pair<K, V>& record, unsigned /*i*/) {
        detail::replace(pair, tagged(record.first, record.second));
      });
      const LaneMask lanes = __ballot_sync(kAllLanes, pair.tag != 0);
      if (pair.tag != 0) add(pair, fold_equal_keys(lanes, pair, f_, has_native_atomics));
    } else {
      feed_.push([&](const std::pair<K, V>& record, unsigned /*i*/) {
        Pair pair = tagged(record.first, record.second);
        const auto [value, count] = fold_with_other_lanes(pair, f_, has_native_atomics);
        pair.value = value;
        add(pair, count);
      });
      while (lanes_with_pairs(false) != 0) {
      }
    }
    if (++tiles_ % kTilesBetweenChecks != 0) return;
    leave_if_stopped();
    uses_block_table_ &= all_reduce_lanes(hits_less_misses_, AddCounts()) >= 0;
  }

  // The whole block calls it, after a barrier.
  __device__ void empty_block_table() {
    if constexpr (Slots != 0) {
      if (!task_.table.has_block_tables) return;
      if (lane_id() == 0 && uses_block_table_) task_.status->block_table_has_helped = 1;
      const auto& table = *block_area<BlockTable<K, V, Slots>>(task_);
      for_each_in_block(Slots, [&](unsigned slot) {
        if (table.tags[slot] == 0) return;
        add_to_task_table(tagged(reinterpret_cast<const K*>(table.keys)[slot],
                                 reinterpret_cast<const V*>(table.values)[slot]));
      });
    }
  }

 private:
  using Pair = TaggedPair<K, V>;
  static constexpr unsigned kBlockTableProbes = 4;
  static constexpr unsigned kTilesBetweenChecks = 8;

  __device__ Pair tagged(const K& key, const V& value) const {
    return {tag_of(key, task_.table.hash_mask), key, value};
  }

  __device__ auto keeper() const {
    return [this](auto& part) { keep_for_task(part, task_, feed_); };
  }

  __device__ void add(const Pair& pair, unsigned count) {
    if (count == 0) return;
    if constexpr (Slots != 0) {
      if (uses_block_table_) {
        auto& table = *block_area<BlockTable<K, V, Slots>>(task_);
        constexpr unsigned kSlotBits = std::countr_zero(Slots);
        // A small key serves as its own hash. That is cheap, and spreads neighbouring numbers
        // evenly over the slots and the banks.
        const Added added =
            HashTable<K, V, Ops, TableScope::kBlock>(table.tags, reinterpret_cast<K*>(table.keys),
                                                     reinterpret_cast<V*>(table.values), kSlotBits)
                .add(pair, pair.tag >> 1, kBlockTableProbes, f_, keeper());
        if (added == Added::kReduced) hits_less_misses_ += count;
        if (added != Added::kRefused) return;
        hits_less_misses_ -= count;
      }
    }
    add_to_task_table(pair);
  }

  __device__ void add_to_task_table(const Pair& pair) const {
    const TableView& table = task_.table;
    const std::uint64_t hash = hash_of(pair.key, pair.tag, table.hash_mask);
    const std::size_t first = std::size_t{bucket_of(hash, table.buckets)} << table.slot_bits;
    const Added added = HashTable<K, V, Ops, TableScope::kDevice>(
                            table.tags + first, static_cast<K*>(table.keys) + first,
                            static_cast<V*>(table.values) + first, table.slot_bits)
                            .add(pair, hash & table.hash_mask, table.most_probes, f_, keeper());
    if (added == Added::kRefused) overflow(kTableIsFull);
  }

  const DeviceTask& task_;
  const F& f_;
  const Feed& feed_;
  std::int64_t hits_less_misses_ = 0;
  unsigned tiles_ = 0;
  bool uses_block_table_;
};

// The tags of the task's table start at zero. `Slots` are those of the block's table.
template <class Stage, class Feed, class K, class V, class Ops, unsigned Slots>
HMR_KERNEL combine_pairs(HMR_ARGUMENT Held<Stage> held, HMR_ARGUMENT DeviceTask task,
                         HMR_ARGUMENT typename Feed::Input input,
                         HMR_ARGUMENT OutputColumns<char> /*unused*/) {
  for_each_in_block(task.table.has_block_tables ? Slots : 0,
                    [&](unsigned slot) { block_area<std::uint64_t>(task)[slot] = 0; });
  const Stage& stage = enter_kernel(held, task);

  Feed feed(stage, task, input);
  PairCombiner<K, V, decltype(stage.sink.f), Ops, Slots, Feed> combiner(task, stage.sink.f, feed);
  feed.for_each_tile([&] { combiner.add_tile(); });
  __syncthreads();
  leave_if_stopped();
  combiner.empty_block_table();
}

}  // namespace hmr::detail
