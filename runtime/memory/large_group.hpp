// The values of a key that are too large for memory, packed into a file that is then mapped. A
// lambda reads them like any group, and its views stay valid while few pages are resident.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "data/batch.hpp"
#include "memory/buffer_manager.hpp"

namespace hmr::detail {

class LargeGroup : MappedRows {
 public:
  // `variable_bytes` has an entry for every column; those of fixed columns are ignored.
  LargeGroup(BufferManager& buffer_manager, Schema values, std::uint64_t rows,
             std::span<const std::uint64_t> variable_bytes);
  LargeGroup(const LargeGroup&) = delete;
  LargeGroup& operator=(const LargeGroup&) = delete;
  ~LargeGroup();

  // Appends values, which are the last columns of `batch`.
  void add(const Batch& batch);
  // Returns a batch with one cell, which is valid in this process for as long as this object.
  Batch finish();

 private:
  // The file positions at which a column continues.
  struct Column {
    std::uint64_t offsets;
    std::uint64_t values;
    std::uint64_t value_bytes = 0;  // so far
  };

  [[nodiscard]] void* map(const void* where) const;

  Schema schema_;
  std::uint64_t rows_;
  std::shared_ptr<const File> file_;
  std::vector<Column> columns_;
  std::uint64_t size_;
  std::uint64_t rows_per_remap_ = 1;
  mutable std::uint64_t reads_ = 0;  // only one task at a time reads a group
};

}  // namespace hmr::detail
