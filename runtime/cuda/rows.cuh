// How the untyped kernels find a cell, and how they choose the rows of a result.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda/launch.cuh"

namespace hmr::detail::steps {

__device__ inline std::uint64_t start_of(const DeviceColumn& column, std::uint64_t row) {
  return column.offsets != nullptr ? column.offsets[row] : row * column.row_bytes;
}

struct CellBytes {
  const std::byte* data;
  std::uint64_t size;
};

__device__ inline CellBytes cell_of(const DeviceColumn& column, std::uint64_t row) {
  const std::uint64_t start = start_of(column, row);
  return {column.values + start, start_of(column, row + 1) - start};
}

__device__ inline std::uint32_t row_at(const std::uint32_t* list, std::uint64_t index) {
  return list != nullptr ? list[index] : static_cast<std::uint32_t>(index);
}

constexpr std::uint64_t tiles_of(const RowChoices& choices) {
  return divide_up(choices.rows, RowChoices::kTileRows);
}

// The threads that a kernel needs in order to give each tile a warp.
inline std::uint64_t threads_for(const RowChoices& choices) {
  return tiles_of(choices) * kWarpLanes;
}

// Returns the end of a tile's rows, rounded up so that all lanes of a warp loop equally often.
__device__ inline std::uint64_t end_of_tile(const RowChoices& choices, std::uint64_t tile) {
  return min((tile + 1) * RowChoices::kTileRows, round_up(choices.rows, kWarpLanes));
}

// Stores `partner_of(row)` for each row, and counts the kept rows of each tile.
template <class PartnerOf>
__device__ void choose_rows(const RowChoices& choices, const PartnerOf& partner_of) {
#pragma unroll 1
  for (std::uint64_t tile = grid_warp(); tile < tiles_of(choices); tile += grid_warps()) {
    unsigned kept = 0;
#pragma unroll 1
    for (std::uint64_t row = tile * RowChoices::kTileRows + lane_id();
         row < end_of_tile(choices, tile); row += kWarpLanes) {
      std::uint32_t partner = RowChoices::kDropped;
      if (row < choices.rows) partner = partner_of(row);
      kept += __popc(__ballot_sync(kAllLanes, partner != RowChoices::kDropped));
      if (row < choices.rows) choices.partners[row] = partner;
    }
    if (lane_id() == 0) choices.tile_ends[tile] = kept;
  }
}

}  // namespace hmr::detail::steps
