#include "operators/join/join_index.hpp"

#include <utility>

#include <hmr/runtime/support.hpp>

#include "data/key_index.hpp"

namespace hmr::detail {

UniqueIndex::UniqueIndex(std::vector<Batch> batches, const Keying& keying)
    : batches_(std::move(batches)), keying_(keying) {
  for (const Batch& batch : batches_) homes_ += batch.rows() * (kBytesPerRow / sizeof(Slot));
  batches_.push_back(blank_row(batches_.front().schema()));
  slots_ = static_cast<Slot*>(allocate_zeroed((homes_ + 1) * sizeof(Slot)));
}

UniqueIndex::~UniqueIndex() { free_zeroed(slots_, (homes_ + 1) * sizeof(Slot)); }

// Calls `visit(row, hash, slot)` with the slot at which the search for each row starts.
template <class Visit>
void UniqueIndex::for_each_home(const Batch& batch, const Visit& visit) const {
  constexpr std::size_t kAhead = 32;  // rows, while a slot comes from memory
  const std::vector<std::uint64_t> hashes = hashes_of(batch, keying_);
  const auto home_of = [homes = homes_](std::uint64_t hash) {
    return static_cast<std::size_t>(__extension__ static_cast<unsigned __int128>(hash) * homes >>
                                    64);
  };
  for (std::size_t row = 0; row < hashes.size(); ++row) {
    if (row + kAhead < hashes.size()) {
      const Slot* const ahead = slots_ + home_of(hashes[row + kAhead]);
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + 1);
    }
    const bool is_zero = hashes[row] == 0;
    visit(static_cast<std::uint32_t>(row), is_zero ? 1 : hashes[row],
          is_zero ? homes_ : home_of(hashes[row]));
  }
}

void UniqueIndex::add(std::uint32_t batch) {
  if (!is_unique_) return;
  for_each_home(batches_[batch], [&](std::uint32_t row, std::uint64_t hash, std::size_t at) {
    for (;; at = at + 1 == homes_ ? 0 : at + 1) {
      const std::atomic_ref taken(slots_[at].hash);
      std::uint64_t seen = taken.load(std::memory_order_relaxed);
      if (seen == 0 && taken.compare_exchange_strong(seen, hash, std::memory_order_relaxed)) {
        slots_[at].row = {batch, row};
        return;
      }
      if (seen == hash) return is_unique_.store(false, std::memory_order_relaxed);
    }
  });
}

std::vector<RowRef> UniqueIndex::find(const Batch& other) const {
  const RowRef none = blank();
  std::vector<RowRef> found(other.rows());
  for_each_home(other, [&](std::uint32_t row, std::uint64_t hash, std::size_t at) {
    while (slots_[at].hash != hash && slots_[at].hash != 0) at = at + 1 == homes_ ? 0 : at + 1;
    found[row] = slots_[at].hash == hash ? slots_[at].row : none;
  });
  for (std::size_t row = 0; keying_.equal != nullptr && row < found.size(); ++row) {
    const auto [batch, match] = found[row];
    if (found[row] != none && !keying_.equal(other.view(), row, batches_[batch].view(), match)) {
      found[row] = none;
    }
  }
  return found;
}

}  // namespace hmr::detail
