// A hash table that many threads reduce pairs into, in shared or in global memory.
//
// It has open addressing with triangular probing, and its tags, keys and values lie in three
// arrays. A key never changes once its slot has been opened. A value is reduced by the hardware's
// atomics if its reducer allows, else by compare-and-swap if it is one word, else under a lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include <hmr/core/compare.hpp>
#include <hmr/cuda/atomic_tag.cuh>
#include <hmr/cuda/atomics.cuh>
#include <hmr/cuda/key_tag.cuh>

namespace hmr::detail {

template <class K, class V>
struct TaggedPair {
  std::uint64_t tag;
  K key;
  V value;
};

enum class Added : std::uint8_t { kReduced, kInserted, kRefused };

template <class K, class V, class Ops, TableScope Scope>
class HashTable {
 public:
  __device__ HashTable(std::uint64_t* tags, K* keys, V* values, unsigned slot_bits)
      : tags_(tags), keys_(keys), values_(values), slot_bits_(slot_bits) {}

  // `hash` picks the first slot. `keep(part)` makes the views of a key or a value last as long as
  // the table.
  template <class F, class Keep>
  __device__ Added add(const TaggedPair<K, V>& pair, std::uint64_t hash, unsigned most_probes,
                       const F& f, const Keep& keep) const {
    // This is Fibonacci hashing with its bits reversed. The product's highest bits are the most
    // even, and become the slot's lowest, which decide its bank in shared memory.
    unsigned slot =
        __brev(static_cast<unsigned>(hash * kHashFactor >> 32)) & ((1U << slot_bits_) - 1);
#pragma unroll 1
    for (unsigned probes = 1; probes <= most_probes; ++probes) {
      const Tag tag(tags_[slot]);
      std::uint64_t seen = tag.load_acquire();
      if (seen == 0 && tag.compare_exchange_acquire(seen, pair.tag & ~kTagIsOpen)) {
        keep(*new (keys_ + slot) K(pair.key));
        keep(*new (values_ + slot) V(pair.value));
        tag.store_release(pair.tag);
        return Added::kInserted;
      }
      if ((seen | kTagIsOpen) == pair.tag) {
        while (seen != pair.tag) seen = load_again(tag);
        if ((pair.tag & kTagIsKey) != 0 || equal_keys(keys_[slot], pair.key)) {
          reduce(tag, values_[slot], pair, f, keep);
          return Added::kReduced;
        }
      }
      slot = (slot + probes) & ((1U << slot_bits_) - 1);
    }
    return Added::kRefused;
  }

 private:
  using Tag = AtomicTag<Scope>;
  static constexpr bool kIsWord = (sizeof(V) == 4 || sizeof(V) == 8) && alignof(V) == sizeof(V) &&
                                  std::is_trivially_copyable_v<V>;

  template <class F, class Keep>
  __device__ static void reduce(const Tag& tag, V& held, const TaggedPair<K, V>& pair, const F& f,
                                const Keep& keep) {
    if constexpr (FieldAtomics<V, Ops>::kApply) {
      FieldAtomics<V, Ops>::reduce(held, pair.value);
    } else if constexpr (kIsWord) {
      update_atomically(held, [&](V known) { return reduce_into(f, known, pair.value); });
    } else {
      std::uint64_t seen = pair.tag;
      while (!tag.compare_exchange_acquire(seen, pair.tag & ~kTagIsOpen)) {
        while (seen != pair.tag) seen = load_again(tag);
      }
      V reduced = reduce_into(f, held, pair.value);
      keep(reduced);
      held = reduced;
      tag.store_release(pair.tag);
    }
  }

  // A thread whose reducer has failed will never open its slot again.
  __device__ static std::uint64_t load_again(const Tag& tag) {
    const bool has_stopped =
        Scope == TableScope::kBlock ? block_has_stopped : task_has_stopped(*block_status);
    if (has_stopped) stop_block();
    __nanosleep(20);
    return tag.load_acquire();
  }

  std::uint64_t* tags_;
  K* keys_;
  V* values_;
  unsigned slot_bits_;
};

}  // namespace hmr::detail
