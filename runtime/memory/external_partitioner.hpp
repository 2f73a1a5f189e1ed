// Sorts or groups rows that are too large for one worker's memory, by partitioning them on disk
// recursively until each part fits.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <hmr/abi/kernel.hpp>

#include "data/select_rows.hpp"
#include "memory/spillable_batches.hpp"

namespace hmr::detail {

class ExternalPartitioner {
 public:
  using Choose = std::function<std::vector<std::uint32_t>(const Batch&, std::uint64_t first_row)>;
  using VisitSorted = std::function<void(const Batch&, std::span<const RowRef>)>;
  // Gets the rows of each side. They fit in memory, unless they all have one key.
  using VisitKeys = std::function<void(std::vector<SpillableBatches>&, bool is_one_key)>;

  ExternalPartitioner(BufferManager& buffer_manager, std::uint64_t bytes)
      : buffer_manager_(buffer_manager), bytes_(bytes) {}

  // The memory that streamed rows may take, beside the rows that are held.
  [[nodiscard]] std::uint64_t streaming_bytes() const { return bytes_ / 4; }
  // Returns the number of parts for data that is `times` as large as the memory.
  static std::size_t parts_for(std::uint64_t times);
  // Returns how many rows to sample in order to choose the bounds of so many parts.
  [[nodiscard]] std::uint64_t sample_size(std::uint64_t rows, std::uint64_t bytes,
                                          std::size_t parts) const;

  // `choose` gives each row's part. The rows keep their order.
  [[nodiscard]] std::vector<SpillableBatches> divide(SpillableBatches input, std::size_t parts,
                                                     const Choose& choose) const;

  // Visits all rows in ascending order. The sort is stable.
  void sort(SpillableBatches input, const Ordering& ordering, const VisitSorted& visit) const;

  // Visits the rows of all sides in parts that hold whole keys, ascending by the keys' hashes. Only
  // the first `held_sides` have to fit in memory.
  void partition_by_key(std::vector<SpillableBatches> sides, std::size_t held_sides,
                        const Keying& keying, const VisitKeys& visit) const;

 private:
  struct KeyPartitioning;

  BufferManager& buffer_manager_;
  std::uint64_t bytes_;
};

}  // namespace hmr::detail
