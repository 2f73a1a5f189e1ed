// Rows in their order, as stashed batches. There may be more than one worker can hold.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "data/batch.hpp"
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
  // The memory that it takes to sort or to index it.
  [[nodiscard]] std::uint64_t load() const { return load_of(rows_, bytes_); }
  static std::uint64_t load_of(std::uint64_t rows, std::uint64_t bytes) {
    return 2 * bytes + 40 * rows;
  }

  // Leaves it empty.
  Batch take_all();
  // Joins its batches up to a load of `most`.
  void for_each(std::uint64_t most, const Visit& visit) const;
  // `positions` ascend.
  [[nodiscard]] Batch rows_at(std::span<const std::uint64_t> positions) const;

 private:
  Schema schema_;
  std::vector<ManagedBuffer> batches_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
};

// One from each of `count` equal stretches, so that no period in the data can fool it. All ranks
// draw the same.
std::vector<std::uint64_t> sample_positions(std::uint64_t rows, std::uint64_t count);

// Those rows of `batch` that are at some of `positions`, if its first is at `first_row`.
Batch rows_among(const Batch& batch, std::uint64_t first_row,
                 std::span<const std::uint64_t> positions);

}  // namespace hmr::detail
