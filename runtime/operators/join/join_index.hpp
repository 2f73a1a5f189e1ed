// Finds the one row that has a key, among batches that stay where they are.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include <hmr/abi/kernel.hpp>

#include "data/select_rows.hpp"

namespace hmr::detail {

class UniqueIndex {
 public:
  static constexpr std::uint64_t kBytesPerRow = 32;

  UniqueIndex(std::vector<Batch> batches, const Keying& keying);
  UniqueIndex(const UniqueIndex&) = delete;
  UniqueIndex& operator=(const UniqueIndex&) = delete;
  ~UniqueIndex();

  // Each batch must be added once. Many threads may add at once.
  void add(std::uint32_t batch);
  // False if two rows have one hash, as equal keys do. It is then of no use.
  [[nodiscard]] bool is_unique() const { return is_unique_; }

  // Those that it was given, and a last one with a blank row.
  [[nodiscard]] std::span<const Batch> batches() const { return batches_; }
  [[nodiscard]] RowRef blank() const {
    return {static_cast<std::uint32_t>(batches_.size() - 1), 0};
  }
  // For each row of `other`, the one with its key, or the blank.
  [[nodiscard]] std::vector<RowRef> find(const Batch& other) const;

 private:
  struct Slot {
    std::uint64_t hash;  // 0 if it is empty
    RowRef row;
  };

  template <class Visit>
  void for_each_home(const Batch& batch, const Visit& visit) const;

  std::vector<Batch> batches_;
  Keying keying_;
  std::size_t homes_ = 1;
  Slot* slots_;  // after the homes, one for the key whose hash is 0
  std::atomic<bool> is_unique_ = true;
};

}  // namespace hmr::detail
