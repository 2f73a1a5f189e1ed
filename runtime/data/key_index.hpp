// Groups the rows of a batch by key, without knowing the key's type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hmr/abi/kernel.hpp>

#include "data/batch.hpp"
#include "data/select_rows.hpp"

namespace hmr::detail {

// Numbers the keys of a batch from 0, in the order in which they first appear.
class KeyIndex {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  KeyIndex(Batch batch, const Keying& keying);

  [[nodiscard]] const Batch& batch() const { return batch_; }
  [[nodiscard]] std::uint32_t keys() const { return first_rows_.size(); }
  // Returns a key's rows in their original order.
  [[nodiscard]] std::span<const RowRef> rows_of(std::uint32_t key) const { return rows_[key]; }
  // Returns the key number of each row of `other`, or kAbsent. Many threads may call it at once.
  [[nodiscard]] std::vector<std::uint32_t> find(const Batch& other) const;

 private:
  struct Slot {
    std::uint64_t hash = 0;
    std::uint32_t key = kAbsent;
  };

  // Calls `visit(row, hash, slot)` with the slot that holds each row's key, or else with the empty
  // slot where the key belongs.
  template <class Visit>
  void look_up(const Batch& sought, const Visit& visit) const;
  RowsByBucket number_keys();

  Batch batch_;
  Keying keying_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> first_rows_;  // by key
  RowsByBucket rows_;
};

}  // namespace hmr::detail
