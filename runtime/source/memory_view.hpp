// The sources of view_local, which read the program's own memory in each action. Each rank's
// records are a run of splits that only it can read.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <hmr/runtime/formats.hpp>

#include "source/source.hpp"

namespace hmr::detail {

class MemoryView : public UncutSource {
 public:
  [[nodiscard]] std::uint64_t bytes() const override { return guess_rows() * record_bytes_; }
  [[nodiscard]] std::uint64_t guess_rows() const override { return first_rows_.back(); }
  [[nodiscard]] std::vector<SplitRun> runs() const override { return runs_; }
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_rows_ * record_bytes_; }
  void cut(const SplitSizing& sizing) override;

  [[nodiscard]] std::uint64_t split_rows() const { return split_rows_; }
  // Whether `read` gives batches that only point to the program's memory.
  [[nodiscard]] virtual bool is_read_in_place() const { return false; }

  // The position in the whole dataset of the first record of one of this rank's splits.
  [[nodiscard]] std::uint64_t first_row(std::uint64_t split) const {
    return first_rows_[rank_] + own_records({split, split + 1}).begin;
  }

 protected:
  // Collective.
  MemoryView(Channel& channel, std::uint64_t own_count, std::uint64_t record_bytes);

  // The records of some of this rank's splits, counted from its first record.
  [[nodiscard]] Partition own_records(Partition splits) const;

 private:
  int rank_;
  std::uint64_t record_bytes_;
  std::vector<std::uint64_t> first_rows_;  // by rank, and then the total
  std::vector<SplitRun> runs_;
  std::uint64_t own_first_split_ = 0;
  std::uint64_t split_rows_ = 1;
};

// Records of one size, whose fields lie at fixed offsets.
struct RecordArray {
  const std::byte* records;
  std::size_t count;
  Schema schema;
  BinaryLayout layout;

  // Whether the array is a column as it is.
  [[nodiscard]] bool is_one_column() const {
    return schema.size == 1 && schema.columns[0].row_bytes() == layout.record_bytes;
  }
  // Copies the wanted fields of `rows` records at `first` into columns.
  [[nodiscard]] Batch to_columns(const std::byte* first, std::size_t rows,
                                 const ColumnSet& wanted) const;
};

// Both are collective.
std::shared_ptr<MemoryView> open_view(Channel& channel, RecordArray array);
std::shared_ptr<MemoryView> open_view(Channel& channel, LocalRecords records);

}  // namespace hmr::detail
