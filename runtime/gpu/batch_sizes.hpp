// The sizes of the columns of a batch that kernels are about to write. A batch is one allocation,
// so the lengths of its runs must be measured before anything can be written.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/device_batch.hpp"

namespace hmr::detail {

class BatchSizes {
 public:
  // Throws DoesNotFit if the rows are too many for the kernels.
  BatchSizes(Schema schema, std::uint64_t rows);

  void leave_out(std::size_t column) { bytes_[column] = BatchLayout::kAbsent; }
  // Each variable column that is not left out needs one of these two. The second returns the array
  // into which a kernel must write the length of each row.
  void set_row_bytes(std::size_t column, std::uint64_t bytes);
  std::uint64_t* measure(StreamSlot& stream_slot, std::size_t column);

  // Returns the batch with only its offsets written. It waits for the GPU if any were measured.
  Async<DeviceBatch> allocate(StreamSlot& stream_slot);

 private:
  struct Measured {
    std::size_t column;
    std::uint64_t* offsets;
  };

  Schema schema_;
  std::uint64_t rows_;
  std::vector<std::uint64_t> bytes_;
  std::vector<RowBytes> uniform_;
  std::vector<Measured> measured_;
};

}  // namespace hmr::detail
