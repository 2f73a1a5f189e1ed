// Sorts rows through an Ordering, without knowing the key's type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hmr/abi/kernel.hpp>

#include "data/batch.hpp"
#include "data/select_rows.hpp"
#include "data/splitter_index.hpp"

namespace hmr::detail {

std::vector<std::uint64_t> prefixes_of(const Batch& batch, const Ordering& ordering);

// Returns all rows of `batch` in ascending order. The sort is stable.
std::vector<RowRef> sort_rows(const Batch& batch, const Ordering& ordering);

// The splitters of a sample sort: keys that cut a dataset into ranges of about equal size. Ties are
// broken by position in the dataset, so the ranges are even if all keys are equal too.
class Splitters {
 public:
  // `positions` has the position of each row of `sample`, in ascending order.
  Splitters(const Batch& sample, std::span<const std::uint64_t> positions, std::size_t ranges,
            const Ordering& ordering);

  // Returns the range of each row of a batch whose first row is at `first_position`.
  [[nodiscard]] std::vector<std::uint32_t> ranges_of(const Batch& batch,
                                                     std::uint64_t first_position) const;

  [[nodiscard]] const Batch& rows() const { return keys_; }
  [[nodiscard]] std::span<const std::uint64_t> positions() const { return positions_; }

 private:
  const Ordering& ordering_;
  Batch keys_;
  SplitterIndex splitter_index_;  // over the prefixes of `keys_`
  std::vector<std::uint64_t> positions_;
};

}  // namespace hmr::detail
