#include "gpu/shared_plan.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "data/batch_layout.hpp"
#include "gpu/driver.hpp"

namespace hmr::detail {
namespace {

constexpr unsigned kMostBlockWarps = kBlockThreads / kWarpLanes;
constexpr std::size_t kMostResidentWarps = 64;
// CUDA reserves this much in each block, beside the kernel's static variables.
constexpr std::size_t kBlockOverhead = std::size_t{1} << 10;
// No optional use may take more than this part of the limit, so that several warps still fit.
constexpr std::size_t kShareOfLimit = 4;

// The sums of one warp may take this much if each lane has its own, which needs no cooperation.
constexpr std::size_t kMostLaneSumsBytes = std::size_t{16} << 10;
// The copies of a block may take this much, if there is more than one.
constexpr std::size_t kMostCopiesBytes = std::size_t{32} << 10;

std::uint32_t narrow(std::size_t bytes) { return static_cast<std::uint32_t>(bytes); }

// With an odd number of units in each, the lanes' buffers start in different banks.
std::size_t odd_multiple(std::size_t bytes, std::size_t unit) {
  return (divide_up(bytes, unit) | 1) * unit;
}

// Returns where the captures end.
std::size_t place_captures(SharedLayout& layout, const StageArgument& stage, std::size_t start,
                           std::size_t room) {
  for (const CapturedBlock& block : std::span(stage.blocks).first(stage.block_count)) {
    const std::size_t bytes = round_up(block.bytes, kSharedAlignment);
    if (bytes > room) continue;
    layout.captures.at(layout.capture_count++) = {block, narrow(start)};
    start += bytes;
    room -= bytes;
  }
  return start;
}

// Returns where the tiles end. Rows of unequal length get room for twice their mean.
std::size_t place_tiles(std::vector<InputColumn>& placed, Schema schema,
                        std::span<const ColumnShape> columns, std::size_t start, std::size_t room) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& [column, mean_row_bytes] = columns[i];
    InputColumn& input = placed.emplace_back(InputColumn{column, narrow(start), 0});
    if (i >= schema.size || !is_tiled(schema, i) || mean_row_bytes == 0) continue;
    const std::uint64_t rows = kWarpLanes * mean_row_bytes * (column.offsets != nullptr ? 2 : 1);
    const std::uint64_t bytes = round_up(rows + tile_padding(tile_unit(schema.columns[i])), kWord);
    if (bytes > room) continue;
    input.tile_bytes = narrow(bytes);
    start += bytes;
    room -= bytes;
  }
  return start;
}

// Returns the block size that keeps the most warps resident. Of equal ones it takes the largest.
unsigned warps_for(std::size_t limit, std::size_t fixed_bytes, std::size_t bytes_per_warp) {
  const auto resident = [&](unsigned warps) {
    const std::size_t bytes = fixed_bytes + warps * bytes_per_warp;
    if (bytes > limit) return std::size_t{0};
    const std::size_t blocks = (limit + kBlockOverhead) / (bytes + kBlockOverhead);
    return std::min(blocks * warps, kMostResidentWarps);
  };
  unsigned best = 1;
  for (unsigned warps = 2; warps <= kMostBlockWarps; ++warps) {
    // Each block copies the captures and empties its sums, so a larger one is worth a few warps.
    if (8 * resident(warps) >= 7 * resident(best)) best = warps;
  }
  return best;
}

}  // namespace

SharedPlan plan_shared_memory(std::size_t limit, const KernelCode& code, SharedNeeds needs,
                              const StageArgument& stage, std::span<const ColumnShape> columns) {
  SharedPlan plan{};
  SharedLayout& layout = plan.layout;
  const std::size_t stage_end = round_up(code.stage_bytes, kSharedAlignment);
  const std::size_t block_bytes = round_up(code.block_bytes + needs.block_bytes, kWord);
  const std::size_t buffers = round_up(kWarpLanes * needs.lane_bytes, kWord);
  const std::size_t needed = stage_end + block_bytes + needs.block_bytes_per_warp + buffers;
  if (needed > limit) throw DoesNotFit();

  const std::size_t share = limit / kShareOfLimit;
  std::size_t left = limit - needed;
  const std::size_t block_start =
      code.stage_bytes == 0 ? 0
                            : place_captures(layout, stage, stage_end, std::min(share, left / 2));
  left -= block_start - stage_end;
  const std::size_t warp_bytes =
      place_tiles(plan.columns, code.input, columns, buffers, std::min(share, left));

  const unsigned warps =
      warps_for(limit, block_start + block_bytes, warp_bytes + needs.block_bytes_per_warp);
  layout.block_start = narrow(block_start);
  layout.first_warp_start = narrow(block_start + block_bytes + warps * needs.block_bytes_per_warp);
  layout.warp_bytes = narrow(warp_bytes);
  layout.lane_bytes = narrow(needs.lane_bytes);
  plan.shape = {warps * kWarpLanes, layout.first_warp_start + warps * warp_bytes};
  return plan;
}

std::size_t row_buffer_bytes(std::size_t limit, const RowKernel& kernel, std::size_t wanted) {
  if (kernel.lane_bytes == 0 && !kernel.may_overflow) return 0;
  if (!kernel.may_overflow) {
    const auto is_wide = [](ColumnType type) { return type.element_bytes > 4; };
    return odd_multiple(kernel.lane_bytes,
                        std::ranges::any_of(columns_of(kernel.schema), is_wide) ? 8 : 4);
  }
  const std::size_t most = limit / kShareOfLimit / kWarpLanes;
  return odd_multiple(std::min(std::max<std::size_t>(wanted, kernel.lane_bytes), most), kWord);
}

SumsLayout SumsPlan::layout_for(BlockShape shape) const {
  return {std::min(layout.copies, shape.threads / kWarpLanes), layout.lanes, layout.run_length};
}

SumsPlan plan_sums(std::size_t limit, std::uint64_t count, std::size_t sum_bytes,
                   std::uint64_t width) {
  const std::uint64_t bytes = count * sum_bytes;
  if (kWarpLanes * bytes <= std::min(kMostLaneSumsBytes, limit / kShareOfLimit)) {
    return {{.block_bytes_per_warp = kWarpLanes * bytes}, {kMostBlockWarps, kWarpLanes, 0}};
  }
  // A lambda mostly adds a row, often with a count or a weight after it.
  const auto run_length = narrow(std::clamp<std::uint64_t>(width + 1, kWarpLanes / 2, kWarpLanes));
  SumsPlan plan{{.lane_bytes = odd_multiple(run_length * sum_bytes, sum_bytes)},
                {0, 1, run_length}};
  if (kMostBlockWarps * bytes <= kMostCopiesBytes) {
    plan.layout.copies = kMostBlockWarps;
    plan.needs.block_bytes_per_warp = round_up(bytes, kWord);
  } else if (bytes <= limit / 2) {
    plan.layout.copies = narrow(std::max<std::uint64_t>(kMostCopiesBytes / bytes, 1));
    plan.needs.block_bytes = plan.layout.copies * bytes;
  }
  return plan;
}

}  // namespace hmr::detail
