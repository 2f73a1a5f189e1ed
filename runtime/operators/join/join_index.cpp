#include "operators/join/join_index.hpp"

#include <algorithm>
#include <utility>

#include "data/key_hash.hpp"

#include <hmr/runtime/support.hpp>

namespace hmr::detail {

JoinIndex::JoinIndex(Schema schema, std::vector<Batch> batches, const Keying& keying)
    : batches_(std::move(batches)), keying_(keying) {
  for (const Batch& batch : batches_) homes_ += 2 * batch.rows();
  batches_.push_back(blank_row(schema));
  slots_ = static_cast<Slot*>(allocate_zeroed((homes_ + 1) * sizeof(Slot)));
}

JoinIndex::~JoinIndex() { free_zeroed(slots_, (homes_ + 1) * sizeof(Slot)); }

// Calls `visit(row, word, home)` for each row. The search for its key starts at the slot `home`,
// which has been prefetched, and `word` is never zero.
template <bool IsBackward, class Visit>
void JoinIndex::for_each_home(const Batch& batch, const Visit& visit) const {
  constexpr std::size_t kAhead = 32;  // the prefetch distance, in rows
  std::vector<std::uint64_t> words = lookup_words(batch, keying_);
  if (IsBackward) std::ranges::reverse(words);
  const auto home_of = [homes = homes_](std::uint64_t word) {
    return static_cast<std::size_t>(__extension__ static_cast<unsigned __int128>(word) * homes >>
                                    64);
  };
  // Zero marks an empty slot, so the word 0 is stored as 1. If keys are not compared, it gets a
  // slot of its own, or it would match the key whose word is 1.
  const std::size_t home_of_zero = keying_.equal == nullptr ? homes_ : 0;
  for (std::size_t i = 0, rows = words.size(); i < rows; ++i) {
    if (i + kAhead < rows) {
      const Slot* const ahead = slots_ + home_of(words[i + kAhead]);
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + 1);
    }
    const bool is_zero = words[i] == 0;
    visit(static_cast<std::uint32_t>(IsBackward ? rows - 1 - i : i), is_zero ? 1 : words[i],
          is_zero ? home_of_zero : home_of(words[i]));
  }
}

// Returns the slot of a key, or the empty one where it belongs.
template <class HasKey>
JoinIndex::Slot& JoinIndex::find_slot(std::uint64_t word, std::size_t home,
                                      const HasKey& has_key) const {
  for (std::size_t at = home;; at = at + 1 == homes_ ? 0 : at + 1) {
    Slot& slot = slots_[at];
    if (slot.word == word ? has_key(slot.first_row) : slot.word == 0) return slot;
  }
}

bool JoinIndex::have_equal_keys(const Batch& batch, std::uint32_t row, RowRef indexed) const {
  return keying_.equal == nullptr ||
         keying_.equal(batch.view(), row, batches_[indexed.batch].view(), indexed.row);
}

// The rows are inserted from the last to the first, so that each chain is in their order.
JoinIndex::JoinIndex(const Batch& batch, const Keying& keying)
    : JoinIndex(batch.schema(), {batch}, keying) {
  for_each_home<true>(batch, [&](std::uint32_t row, std::uint64_t word, std::size_t home) {
    Slot& slot =
        find_slot(word, home, [&](RowRef indexed) { return have_equal_keys(batch, row, indexed); });
    if (slot.word != 0) {
      next_.resize(batch.rows());
      next_[row] = slot.first_row.row;
    }
    slot = {word, {0, row}};
  });
  has_unique_keys_ = next_.empty();
}

void JoinIndex::insert_unique(std::uint32_t batch) {
  if (!has_unique_keys_) return;
  for_each_home<false>(batches_[batch], [&](std::uint32_t row, std::uint64_t word, std::size_t at) {
    for (;; at = at + 1 == homes_ ? 0 : at + 1) {
      const std::atomic_ref taken(slots_[at].word);
      std::uint64_t seen = taken.load(std::memory_order_relaxed);
      if (seen == 0 && taken.compare_exchange_strong(seen, word, std::memory_order_relaxed)) {
        slots_[at].first_row = {batch, row};
        return;
      }
      if (seen == word) return has_unique_keys_.store(false, std::memory_order_relaxed);
    }
  });
}

// The first pass compares only words, and the second the keys. Each then has many independent
// loads in flight. Only where two keys share a word is the search repeated with both together.
std::vector<RowRef> JoinIndex::first_matches(const Batch& probe) const {
  const RowRef none = no_match();
  std::vector<RowRef> found(probe.rows());
  const auto search = [&](const auto& has_key) {
    for_each_home<false>(probe, [&](std::uint32_t row, std::uint64_t word, std::size_t home) {
      const Slot& slot =
          find_slot(word, home, [&](RowRef indexed) { return has_key(row, indexed); });
      found[row] = slot.word != 0 ? slot.first_row : none;
    });
  };
  search([](std::uint32_t /*row*/, RowRef /*indexed*/) { return true; });
  for (std::uint32_t row = 0; keying_.equal != nullptr && row < found.size(); ++row) {
    if (found[row] == none || have_equal_keys(probe, row, found[row])) continue;
    search(
        [&](std::uint32_t each, RowRef indexed) { return have_equal_keys(probe, each, indexed); });
    break;
  }
  return found;
}

}  // namespace hmr::detail
