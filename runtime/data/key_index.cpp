#include "data/key_index.hpp"

#include <bit>
#include <utility>

#include "data/key_hash.hpp"

namespace hmr::detail {

KeyIndex::KeyIndex(Batch batch, const Keying& keying)
    : batch_(std::move(batch)),
      keying_(keying),
      slots_(std::bit_ceil(2 * batch_.rows() + 1)),
      rows_(number_keys()) {}

template <class Visit>
void KeyIndex::look_up(const Batch& sought, const Visit& visit) const {
  constexpr std::size_t kAhead = 16;  // the prefetch distance, in rows
  const std::vector<std::uint64_t> hashes = lookup_words(sought, keying_);
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t row = 0; row < hashes.size(); ++row) {
    if (row + kAhead < hashes.size()) __builtin_prefetch(&slots_[hashes[row + kAhead] & mask]);
    const auto matches = [&](const Slot& slot) {
      return slot.hash == hashes[row] &&
             (keying_.equal == nullptr ||
              keying_.equal(sought.view(), row, batch_.view(), first_rows_[slot.key]));
    };
    std::size_t at = hashes[row] & mask;
    while (slots_[at].key != kAbsent && !matches(slots_[at])) at = (at + 1) & mask;
    visit(row, hashes[row], at);
  }
}

RowsByBucket KeyIndex::number_keys() {
  std::vector<std::uint32_t> key_of_row(batch_.rows());
  look_up(batch_, [&](std::size_t row, std::uint64_t hash, std::size_t at) {
    if (slots_[at].key == kAbsent) {
      slots_[at] = {hash, keys()};
      first_rows_.push_back(row);
    }
    key_of_row[row] = slots_[at].key;
  });
  return {key_of_row, keys()};
}

std::vector<std::uint32_t> KeyIndex::find(const Batch& other) const {
  std::vector<std::uint32_t> found(other.rows());
  look_up(other, [&](std::size_t row, std::uint64_t /*hash*/, std::size_t at) {
    found[row] = slots_[at].key;
  });
  return found;
}

}  // namespace hmr::detail
