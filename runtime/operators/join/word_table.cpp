#include "operators/join/word_table.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <vector>

#include <hmr/runtime/support.hpp>

#include "base/arithmetic.hpp"
#include "base/cloned.hpp"

namespace hmr::detail {
namespace {

// The bitmap takes a quarter of a byte for each word in its range, and the hash table 32 bytes for
// each row.
bool suits_bitmap(std::uint32_t rows, std::uint64_t extent) {
  constexpr std::uint64_t kAlwaysSmall = std::uint64_t{1} << 18;
  return extent < std::max(kAlwaysSmall, std::uint64_t{96} * rows);
}

}  // namespace

void WordTable::Free::operator()(void* memory) const { free_zeroed(memory, bytes); }

template <class T>
WordTable::Zeroed<T> WordTable::allocate(std::size_t count) {
  return {static_cast<T*>(allocate_zeroed(count * sizeof(T))), Free{count * sizeof(T)}};
}

WordTable::WordTable(std::uint32_t rows, std::uint64_t least, std::uint64_t most)
    : least_(least), extent_(most - least) {
  if (suits_bitmap(rows, extent_)) {
    blocks_ = allocate<Block>(extent_ / 64 + 2);  // the bit after the range is never set
  } else {
    // A small table is kept sparse, so that a search seldom has a second step to mispredict.
    constexpr std::uint32_t kCachedSlots = 1 << 16;
    slots_ = std::max(2 * rows, rows < kCachedSlots ? std::min(8 * rows, kCachedSlots) : 0) + 2;
    entries_ = allocate<Entry>(slots_);
  }
}

std::uint64_t WordTable::bytes() const {
  return blocks_.get_deleter().bytes + dense_rows_.get_deleter().bytes +
         entries_.get_deleter().bytes;
}

template <class Visit>
void WordTable::for_each_rank(Words words, const Visit& visit) const {
  const Block* const blocks = blocks_.get();
  const std::uint64_t least = least_;
  const std::uint64_t past = extent_ + 1;
  const std::uint64_t absent = slots_;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::uint64_t bit = std::min(words[i] - least, past);
    const Block block = blocks[bit / 64];
    const std::uint64_t up_to_own = block.bits << (63 - bit % 64);
    const std::uint64_t slot = block.bits_before + std::popcount(up_to_own) - 1;
    const std::uint64_t is_present = 0 - (up_to_own >> 63);
    visit(i, static_cast<std::uint32_t>((slot & is_present) | (absent & ~is_present)));
  }
}

// Here the slot is only where the search starts. It has been prefetched.
template <class Visit>
void WordTable::for_each_home(Words words, const Visit& visit) const {
  constexpr std::size_t kAhead = 32;
  const std::uint32_t homes = slots_ - 1;
  std::array<std::uint32_t, kAhead> waiting{};
  for (std::size_t i = 0; i < words.size() + kAhead; ++i) {
    std::uint32_t& home = waiting[i % kAhead];
    if (i >= kAhead) visit(i - kAhead, home);
    if (i >= words.size()) continue;
    home = words[i] == 0 ? homes : (scrambled(words[i]) >> 32) * homes >> 32;
    __builtin_prefetch(&entries_[home]);
  }
}

std::uint32_t WordTable::probe(std::uint64_t word, std::uint32_t home) const {
  while (entries_[home].word != word && entries_[home].word != 0) {
    home = home + 2 == slots_ ? 0 : home + 1;
  }
  return home;
}

bool WordTable::insert(Words words, std::uint32_t first_row) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  bool are_new = true;
  if (is_dense()) {
    // Neighbouring words mostly share a block, which then takes one atomic operation.
    for (std::size_t i = 0; i < words.size();) {
      const std::uint64_t block = (words[i] - least_) / 64;
      std::uint64_t bits = 0;
      for (; i < words.size() && (words[i] - least_) / 64 == block; ++i) {
        const std::uint64_t bit = std::uint64_t{1} << (words[i] - least_) % 64;
        are_new &= (bits & bit) == 0;
        bits |= bit;
      }
      are_new &= (std::atomic_ref(blocks_[block].bits).fetch_or(bits, kRelaxed) & bits) == 0;
    }
    return are_new;
  }
  for_each_home(words, [&](std::size_t i, std::uint32_t slot) {
    const std::uint64_t word = words[i];
    for (;; slot = slot + 2 == slots_ ? 0 : slot + 1) {
      const std::atomic_ref taken(entries_[slot].word);
      std::uint64_t seen = taken.load(kRelaxed);
      const std::atomic_ref row(entries_[slot].row_plus_one);
      if (word == 0) {
        are_new &= row.exchange(first_row + i + 1, kRelaxed) == 0;
        return;
      }
      if (seen == 0 && taken.compare_exchange_strong(seen, word, kRelaxed)) {
        return row.store(first_row + i + 1, kRelaxed);
      }
      if (seen == word) return void(are_new = false);
    }
  });
  return are_new;
}

HMR_CLONED bool WordTable::number_words() {
  if (!is_dense()) return false;
  for (Block& block : std::span(blocks_.get(), extent_ / 64 + 2)) {
    block.bits_before = slots_;
    slots_ += std::popcount(block.bits);
  }
  dense_rows_ = allocate<std::uint32_t>(slots_ + 1);
  return true;
}

void WordTable::set_rows(Words words, std::uint32_t first_row) {
  constexpr std::size_t kAhead = 32;
  std::vector<std::uint32_t> slots(words.size() + kAhead);
  find_slots(words, slots.data());
  std::uint32_t* const rows = dense_rows_.get();
  for (std::size_t i = 0; i < words.size(); ++i) {
    __builtin_prefetch(rows + slots[i + kAhead], 1);
    rows[slots[i]] = first_row + i + 1;
  }
}

HMR_CLONED void WordTable::find_slots(Words words, std::uint32_t* out) const {
  if (is_dense())
    return for_each_rank(words, [out](std::size_t i, std::uint32_t slot) { out[i] = slot; });
  for_each_home(words, [&](std::size_t i, std::uint32_t home) { out[i] = probe(words[i], home); });
}

void WordTable::find_rows(Words words, std::uint32_t* out) const {
  if (!is_dense()) {
    return for_each_home(words, [&](std::size_t i, std::uint32_t home) {
      out[i] = entries_[probe(words[i], home)].row_plus_one - 1;
    });
  }
  find_slots(words, out);
  const std::uint32_t* const rows = dense_rows_.get();
  for (std::uint32_t& slot : std::span(out, words.size())) slot = rows[slot] - 1;
}

void WordTable::clear_rows() {
  for (std::uint32_t slot = 0; slot < slots_; ++slot) exchange_row(slot, kNoRow);
}

}  // namespace hmr::detail
