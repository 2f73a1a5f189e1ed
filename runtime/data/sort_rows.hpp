// Ordering rows through an Ordering, without knowing the key's type.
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

// Every row of `batch`, ascending. Rows with equal keys keep their order.
std::vector<RowRef> sort_rows(const Batch& batch, const Ordering& ordering);

// Keys that cut a dataset into ranges of about equal size. Equal keys are told apart by their
// positions in the dataset, so even one key for all rows gives even ranges.
class Splitters {
 public:
  // `positions` has an entry for each row of `sample`, and ascends.
  Splitters(const Batch& sample, std::span<const std::uint64_t> positions, std::size_t ranges,
            const Ordering& ordering);

  // The range of each row of a batch whose first row is at `first_position`.
  [[nodiscard]] std::vector<std::uint32_t> ranges_of(const Batch& batch,
                                                     std::uint64_t first_position) const;

 private:
  const Ordering& ordering_;
  Batch keys_;
  SplitterIndex splitter_index_;  // of their prefixes
  std::vector<std::uint64_t> positions_;
};

}  // namespace hmr::detail
