// The aggregation table of one worker: open addressing with linear probing, and one value for each
// key. The top bits of a hash choose the slot, and the runtime takes the shuffle bucket from the
// low ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include <hmr/core/stage.hpp>
#include <hmr/cpu/arena.hpp>
#include <hmr/cpu/table_key.hpp>
#include <hmr/cpu/write_row.hpp>
#include <hmr/runtime/support.hpp>

namespace hmr::detail {

// The bytes that a value's vectors and strings have allocated, without what their elements own.
template <class T>
std::size_t allocated_bytes(const T& value) {
  std::size_t bytes = 0;
  if constexpr (kIsA<T, std::vector> || std::is_same_v<T, std::string>) {
    bytes = value.capacity() * sizeof(typename T::value_type);
  } else if constexpr (contents_of<T>().containers &&
                       (kIsA<T, std::pair> || kIsA<T, std::tuple> || HasFieldList<T>)) {
    detail::for_each(detail::fields_of(value),
                     [&](const auto& field) { bytes += detail::allocated_bytes(field); });
  }
  return bytes;
}

template <class K, class V>
class Table {
 public:
  struct Entry {
    std::uint64_t hash;  // odd, so that zeroed memory is an empty slot
    TableKey<K> key;
    V value;
  };

  // Past `memory_limit` the table empties itself into the output instead of growing.
  explicit Table(std::size_t memory_limit) : memory_limit_(memory_limit) { allocate(kFirstBits); }
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() {
    if constexpr (!std::is_trivially_destructible_v<Entry>) drain([](Entry& /*entry*/) {});
    free_zeroed(slots_, bytes());
  }

  [[nodiscard]] std::size_t bytes() const { return (mask_ + 1) * sizeof(Entry); }
  // How many keys it has taken in since the last call.
  std::uint64_t take_new_keys() { return std::exchange(new_keys_, 0); }
  // A wide entry mostly lies in two cache lines.
  void prefetch(std::uint64_t hash) const {
    const Entry* const home = slots_ + home_of(hash);
    __builtin_prefetch(home, 1);
    if constexpr (sizeof(Entry) > 32) __builtin_prefetch(home + 1, 1);
  }

  // Whether a probe often has a second step, or misses the cache.
  [[nodiscard]] bool is_crowded() const { return bytes() >= kSparseBytes; }
  // The first or the second slot of a probe, with no branch.
  [[nodiscard]] Entry& likely_slot(std::uint64_t hash) const {
    const std::size_t home = home_of(hash);
    return slots_[(home + (slots_[home].hash != hash ? 1 : 0)) & mask_];
  }

  // Calls `update(V&)` if it has the key, and else stores `make()`. A key that is new is moved
  // from.
  template <class Update, class Make>
  void add(std::uint64_t hash, TableKey<K>& key, const Update& update, const Make& make,
           Output& out) {
    for (std::size_t index = home_of(hash);; index = (index + 1) & mask_) {
      Entry& slot = slots_[index];
      if (slot.hash == hash && slot.key == key) [[likely]] {
        if constexpr (kAllocates) allocated_ -= allocated_bytes(slot.value);
        update(slot.value);
        if constexpr (kAllocates) allocated_ += allocated_bytes(slot.value);
        if constexpr (kHasViews<V>) keep_value(slot, out);
        // Flushing cannot make the value of a single key any smaller.
        if (kAllocates && allocated_ > memory_limit_ && size_ > 1) flush(out);
        return;
      }
      if (slot.hash == 0) return insert(slot, hash, std::move(key), make(), out);
    }
  }

  // Writes every pair, tagged with its hash, and leaves the table empty.
  __attribute__((noinline, flatten)) void flush(Output& out) {
    drain([&](Entry& entry) { write_row(out, entry.hash, entry.key.get(), entry.value); });
    size_ = 0;
    allocated_ = 0;
    arena_ = Arena();
  }

 private:
  static constexpr bool kAllocates = contents_of<V>().containers;
  static constexpr unsigned kFirstBits = 8;
  // A table that fits the cache is kept sparse, where a probe seldom has a second step to
  // mispredict.
  static constexpr std::size_t kSparseBytes = std::size_t{128} << 10;
  static constexpr std::size_t kLongestProbe = 256;  // chance gives one in a hundred million

  [[nodiscard]] std::size_t home_of(std::uint64_t hash) const { return hash * stir_ >> shift_; }

  // By value, so that the caller's copies can stay in registers.
  __attribute__((noinline)) void insert(Entry& slot, std::uint64_t hash, TableKey<K> key, V value,
                                        Output& out) {
    key.keep(arena_);
    keep_views(value, arena_);
    new (&slot) Entry{hash, std::move(key), std::move(value)};
    ++new_keys_;
    if constexpr (kAllocates) allocated_ += allocated_bytes(slot.value);
    const std::size_t outside = arena_.bytes() + (size_ != 0 ? allocated_ : 0);
    if (++size_ < most_entries_ && outside <= memory_limit_) {
      if (((&slot - slots_ - home_of(hash)) & mask_) > kLongestProbe) stir();
      return;
    }
    if (2 * bytes() + outside > memory_limit_) return flush(out);
    may_stir_ = true;
    rebuild(64 - shift_ + 1);
  }

  __attribute__((noinline)) void keep_value(Entry& slot, Output& out) {
    keep_views(slot.value, arena_);
    if (arena_.bytes() > memory_limit_) flush(out);
  }

  void allocate(unsigned bits) {
    const std::size_t capacity = std::size_t{1} << bits;
    slots_ = static_cast<Entry*>(allocate_zeroed(capacity * sizeof(Entry)));
    mask_ = capacity - 1;
    shift_ = 64 - bits;
    most_entries_ = bytes() < kSparseBytes ? capacity / 8 : capacity / 3 * 2;
  }

  // Keys that arrive in the order of a larger table's slots cluster at one end of this one, which
  // takes quadratic time. So the table rehashes with another factor. That cannot separate equal
  // hashes, so each size gets one try.
  HMR_COLD void stir() {
    if (!std::exchange(may_stir_, false)) return;
    stir_ *= 0x9e3779b97f4a7c15;
    rebuild(64 - shift_);
  }

  HMR_COLD void rebuild(unsigned bits) {
    Entry* const old = slots_;
    const std::size_t old_capacity = mask_ + 1;
    allocate(bits);
    drain(old, old_capacity, [&](Entry& entry) {
      std::size_t index = home_of(entry.hash);
      while (slots_[index].hash != 0) index = (index + 1) & mask_;
      new (slots_ + index) Entry(std::move(entry));
    });
    free_zeroed(old, old_capacity * sizeof(Entry));
  }

  template <class Visit>
  void drain(const Visit& visit) {
    drain(slots_, mask_ + 1, visit);
  }

  template <class Visit>
  static void drain(Entry* slots, std::size_t capacity, const Visit& visit) {
    constexpr std::size_t kBlock = 64;  // whose full slots are found without a branch
    for (Entry* block = slots; block != slots + capacity; block += kBlock) {
      std::uint64_t full = 0;
      for (std::size_t i = 0; i < kBlock; ++i) full |= std::uint64_t{block[i].hash & 1} << i;
      for (; full != 0; full &= full - 1) {
        Entry* const slot = block + lowest_bit(full);
        visit(*slot);
        std::destroy_at(slot);
        new (slot) std::uint64_t(0);
      }
    }
  }

  Entry* slots_ = nullptr;
  std::size_t mask_ = 0;
  unsigned shift_ = 0;
  bool may_stir_ = true;
  std::uint64_t stir_ = 1;
  std::size_t size_ = 0;
  std::size_t most_entries_ = 0;
  std::uint64_t new_keys_ = 0;
  std::size_t allocated_ = 0;  // by the values
  std::size_t memory_limit_;
  Arena arena_;
};

}  // namespace hmr::detail
