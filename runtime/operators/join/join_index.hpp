// The hash table over the build side of a join. It refers to the rows where they lie. Once it is
// built, many threads may probe it at once.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "data/select_rows.hpp"

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

class JoinIndex {
 public:
  // Builds the index of one batch on this thread. Keys may repeat.
  JoinIndex(const Batch& batch, const Keying& keying);
  // Makes an empty index, to which `insert_unique` must then add each of the batches.
  JoinIndex(Schema schema, std::vector<Batch> batches, const Keying& keying);
  JoinIndex(const JoinIndex&) = delete;
  JoinIndex& operator=(const JoinIndex&) = delete;
  ~JoinIndex();

  // Many threads may call it at once. Their order is not fixed, so it cannot chain the rows of a
  // repeated key: if it meets one, `has_unique_keys` turns false and the index is of no use.
  void insert_unique(std::uint32_t batch);

  [[nodiscard]] bool has_unique_keys() const { return has_unique_keys_; }

  // The indexed batches, and a last one with one blank row, which stands for "no match".
  [[nodiscard]] std::span<const Batch> batches() const { return batches_; }
  [[nodiscard]] RowRef no_match() const {
    return {static_cast<std::uint32_t>(batches_.size() - 1), 0};
  }

  // Returns the first match of each row of `probe`.
  [[nodiscard]] std::vector<RowRef> first_matches(const Batch& probe) const;
  // Returns the next row that has the same key as `match`.
  [[nodiscard]] RowRef next_match(RowRef match) const {
    return next_.empty() || next_[match.row] == 0 ? no_match() : RowRef{0, next_[match.row]};
  }

 private:
  struct Slot {
    std::uint64_t word;  // zero if the slot is empty
    RowRef first_row;
  };

  template <bool IsBackward, class Visit>
  void for_each_home(const Batch& batch, const Visit& visit) const;
  template <class HasKey>
  [[nodiscard]] Slot& find_slot(std::uint64_t word, std::size_t home, const HasKey& has_key) const;
  [[nodiscard]] bool have_equal_keys(const Batch& batch, std::uint32_t row, RowRef indexed) const;

  std::vector<Batch> batches_;
  Keying keying_;
  std::size_t homes_ = 1;
  Slot* slots_;                      // after the homes comes one for the key whose word is zero
  std::vector<std::uint32_t> next_;  // by row, and zero at a chain's end; empty if no key repeats
  std::atomic<bool> has_unique_keys_ = true;
};

}  // namespace hmr::detail
