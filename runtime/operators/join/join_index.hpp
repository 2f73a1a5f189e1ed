// The index over the build side of a join. It refers to the rows where they lie, and numbers them
// through all its batches. Once it is built, many threads may probe it at once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hmr/abi/kernel.hpp>

#include "base/parallel_for.hpp"
#include "data/select_rows.hpp"
#include "operators/join/word_table.hpp"

namespace hmr::detail {

class JoinIndex {
 public:
  static constexpr std::uint32_t kNoMatch = WordTable::kNoRow;

  // Keys may repeat. The index is the same however the work is divided among threads.
  JoinIndex(Schema schema, std::vector<Batch> batches, const Keying& keying,
            const ParallelFor& in_parallel = one_by_one);
  JoinIndex(const Batch& batch, const Keying& keying)
      : JoinIndex(batch.schema(), {batch}, keying) {}

  [[nodiscard]] std::uint32_t rows() const { return first_rows_.back(); }
  // The memory that it and its rows take.
  [[nodiscard]] std::uint64_t bytes() const;
  // If this is false, keys may still be unique.
  [[nodiscard]] bool has_unique_keys() const { return next_.empty(); }

  // The indexed batches, and a last one with one blank row, which stands for kNoMatch.
  [[nodiscard]] std::span<const Batch> batches() const { return batches_; }

  [[nodiscard]] const ColumnDirectory& directory() const { return *directory_; }

  [[nodiscard]] RowRef locate(std::uint32_t match) const {
    if (match == kNoMatch) return {static_cast<std::uint32_t>(batches_.size() - 1), 0};
    std::uint32_t batch = batch_of_block_[match / kBlockRows];
    while (match >= first_rows_[batch + 1]) ++batch;
    return {batch, match - first_rows_[batch]};
  }

  // Returns the first match of each row of `probe`. Matches come in the order of the indexed rows.
  [[nodiscard]] std::vector<std::uint32_t> first_matches(const Batch& probe) const;

  // Returns the match of a probe row that follows `match`.
  [[nodiscard]] std::uint32_t next_match(std::uint32_t match, const Batch& probe,
                                         std::uint32_t row) const {
    if (next_.empty()) return kNoMatch;
    return keying_.equal == nullptr ? next_[match] : first_equal(next_[match], probe, row);
  }

 private:
  static constexpr std::uint32_t kBlockRows = 256;

  [[nodiscard]] std::vector<std::uint64_t> words_of(const Batch& batch) const;
  [[nodiscard]] WordTable make_table(const ParallelFor& in_parallel) const;
  void chain_rows(const ParallelFor& in_parallel);
  // Follows the rows of one word from `candidate` on, up to one that has the probe row's key.
  [[nodiscard]] std::uint32_t first_equal(std::uint32_t candidate, const Batch& probe,
                                          std::uint32_t row) const;

  Keying keying_;
  std::vector<Batch> batches_;
  std::vector<std::uint32_t> first_rows_;      // by indexed batch, and then the number of rows
  std::vector<std::uint32_t> batch_of_block_;  // that has the block's first row
  std::unique_ptr<ColumnDirectory> directory_;
  WordTable table_;
  std::vector<std::uint32_t> next_;  // by row, the next with its word; empty if no word repeats
};

}  // namespace hmr::detail
