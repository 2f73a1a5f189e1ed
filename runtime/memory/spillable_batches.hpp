// A sequence of batches that the buffer manager may have spilled. It can be larger than a worker's
// memory.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "data/select_rows.hpp"
#include "memory/buffer_manager.hpp"

namespace hmr::detail {

class SpillableBatches {
 public:
  using Visit = std::function<void(const Batch&, std::uint64_t first_row)>;

  explicit SpillableBatches(Schema schema) : schema_(schema) {}

  void add(ManagedBuffer batch);

  [[nodiscard]] Schema schema() const { return schema_; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  // The memory that it takes to sort or index these rows.
  [[nodiscard]] std::uint64_t working_set() const { return working_set_of(rows_, bytes_); }
  static std::uint64_t working_set_of(std::uint64_t rows, std::uint64_t bytes) {
    return 2 * bytes + 40 * rows;
  }

  // Returns all rows as one batch, and leaves this object empty.
  Batch take_all();
  // Visits the rows in batches that are merged up to a working set of `most` bytes.
  void for_each(std::uint64_t most, const Visit& visit) const;
  // `positions` must ascend.
  [[nodiscard]] Batch rows_at(std::span<const std::uint64_t> positions) const;

 private:
  Schema schema_;
  std::vector<ManagedBuffer> batches_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
};

// Draws one position from each of `count` equal ranges, so that periodic data cannot bias the
// sample. All ranks draw the same positions.
std::vector<std::uint64_t> sample_positions(std::uint64_t rows, std::uint64_t count);

// Returns those of a batch's `rows` that are among `positions`, given the position of the first.
std::vector<RowRef> rows_among(std::uint64_t first_row, std::uint64_t rows,
                               std::span<const std::uint64_t> positions);

}  // namespace hmr::detail
