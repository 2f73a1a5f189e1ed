// Divides a block's shared memory among its uses, and so decides how many warps the block has. The
// widths of rows and the sizes of captures are known only when a task runs, so this is done for
// each launch. None of its thresholds has been tuned on hardware.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hmr/abi/device_kernel.hpp>

#include "gpu/stream.hpp"

namespace hmr::detail {

// The shared memory that a kernel cannot run without.
struct SharedNeeds {
  std::size_t block_bytes = 0;
  std::size_t block_bytes_per_warp = 0;  // more of the block's area
  std::size_t lane_bytes = 0;
};

// A column that is to be read, with the mean length of its rows.
struct ColumnShape {
  DeviceColumn column;
  std::uint64_t mean_row_bytes;
};

struct SharedPlan {
  BlockShape shape;
  SharedLayout layout;
  std::vector<InputColumn> columns;
};

// `limit` is the most shared memory that a block may have. Captures and tiles get what `needs`
// leaves.
SharedPlan plan_shared_memory(std::size_t limit, const KernelCode& code, SharedNeeds needs,
                              const StageArgument& stage, std::span<const ColumnShape> columns);

// Returns the size of the row buffer that a lane gets if it asks for `wanted` bytes.
std::size_t row_buffer_bytes(std::size_t limit, const RowKernel& kernel, std::size_t wanted);

struct SumsPlan {
  SharedNeeds needs;
  SumsLayout layout;

  // The layout, once it is known how many warps a block has.
  [[nodiscard]] SumsLayout layout_for(BlockShape shape) const;
};

// Plans `count` sums of `sum_bytes` each, over records whose widest column has `width` elements.
SumsPlan plan_sums(std::size_t limit, std::uint64_t count, std::size_t sum_bytes,
                   std::uint64_t width);

}  // namespace hmr::detail
