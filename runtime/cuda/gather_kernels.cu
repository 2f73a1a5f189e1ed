// The kernels of gpu/kernels/gather_kernels.hpp, but for the scan, which is CUB's.
#include "cuda/rows.cuh"

namespace hmr::detail::steps {
namespace {

// The row within its batch. It is `count` or more if the row is missing.
__device__ std::uint32_t own_row(SideRows rows, std::uint32_t row) { return row - rows.first; }

template <class Cell>
__device__ void copy_cell(const CellCopy& copy, std::uint64_t to, std::uint32_t from) {
  reinterpret_cast<Cell*>(copy.to)[to] =
      from < copy.rows.count ? reinterpret_cast<const Cell*>(copy.from)[from] : Cell{};
}

__device__ void write_cells(const CellCopies& copies, std::uint64_t to, std::uint32_t first,
                            std::uint32_t second) {
#pragma unroll 1
  for (unsigned i = 0; i < copies.count; ++i) {
    const CellCopy& copy = copies.each[i];
    const std::uint32_t from = own_row(copy.rows, copy.rows.side == 0 ? first : second);
    if (copy.content == CellCopy::kPresence) {
      reinterpret_cast<bool*>(copy.to)[to] = from < copy.rows.count;
    } else if (copy.content == CellCopy::kRowNumbers) {
      reinterpret_cast<std::uint32_t*>(copy.to)[to] = from;
    } else {
      switch (copy.bytes) {
        case 1: copy_cell<std::uint8_t>(copy, to, from); break;
        case 2: copy_cell<std::uint16_t>(copy, to, from); break;
        case 4: copy_cell<std::uint32_t>(copy, to, from); break;
        case 8: copy_cell<std::uint64_t>(copy, to, from); break;
        default: copy_cell<uint4>(copy, to, from);
      }
    }
  }
}

template <class Unit>
HMR_KERNEL copy_field(HMR_ARGUMENT CopyField task) {
  const std::uint64_t units = task.field_bytes / sizeof(Unit);
  for_each_in_grid(task.rows * units, [&](std::uint64_t i) {
    const std::uint64_t row = units == 1 ? i : i / units;
    const auto* const field = reinterpret_cast<const Unit*>(task.first + row * task.record_bytes);
    reinterpret_cast<Unit*>(task.to)[i] = field[i - row * units];
  });
}

HMR_KERNEL copy_listed_cells(HMR_ARGUMENT CopyListedCells task) {
  for_each_in_grid(task.lists.count, [&](std::uint64_t i) {
    write_cells(task.copies, i, row_at(task.lists.rows[0], i), row_at(task.lists.rows[1], i));
  });
}

HMR_KERNEL copy_chosen_cells(HMR_ARGUMENT CopyChosenCells task) {
  const RowChoices& choices = task.choices;
  for (std::uint64_t tile = grid_warp(); tile < tiles_of(choices); tile += grid_warps()) {
    std::uint64_t to = tile == 0 ? 0 : choices.tile_ends[tile - 1];
#pragma unroll 1
    for (std::uint64_t row = tile * RowChoices::kTileRows + lane_id();
         row < end_of_tile(choices, tile); row += kWarpLanes) {
      const std::uint32_t partner =
          row < choices.rows ? choices.partners[row] : RowChoices::kDropped;
      const LaneMask kept = __ballot_sync(kAllLanes, partner != RowChoices::kDropped);
      if (partner != RowChoices::kDropped) {
        write_cells(task.copies, to + __popc(kept & lanes_below()), row, partner);
      }
      to += __popc(kept);
    }
  }
}

__device__ CellBytes listed_run(const ListedRuns& runs, std::uint64_t index) {
  const std::uint32_t row = own_row(runs.rows, row_at(runs.lists.rows[runs.rows.side], index));
  return row < runs.rows.count ? cell_of(runs.from, row) : CellBytes{};
}

HMR_KERNEL measure_runs(HMR_ARGUMENT MeasureRuns task) {
  for_each_in_grid(task.runs.lists.count,
                   [&](std::uint64_t i) { task.lengths[i] = listed_run(task.runs, i).size; });
}

// The lanes of a warp copy their 32 runs together. A missing run of a fixed column stays as it is.
template <class Unit>
HMR_KERNEL copy_runs(HMR_ARGUMENT CopyRuns task) {
  constexpr std::uint64_t kMostUnits = 1 << 16;  // at a time, since the warp counts them in 32 bits
  const std::uint64_t count = task.runs.lists.count;
  for_each_in_grid(round_up(count, kWarpLanes), [&](std::uint64_t i) {
    const CellBytes run = i < count ? listed_run(task.runs, i) : CellBytes{};
    auto* to = reinterpret_cast<Unit*>(task.to.values + start_of(task.to, min(i, count)));
    const auto* from = reinterpret_cast<const Unit*>(run.data);
#pragma unroll 1
    for (std::uint64_t left = run.size / sizeof(Unit); __any_sync(kAllLanes, left != 0);) {
      const auto units = static_cast<unsigned>(left < kMostUnits ? left : kMostUnits);
      copy_arrays(to, from, units);
      to += units;
      from += units;
      left -= units;
    }
  });
}

// The parts of a cell for one column: the offsets, if it is variable, and then the values.
struct PackedParts {
  __device__ PackedParts(const PackedRanges& ranges, const PackedColumn& column,
                         std::uint32_t begin, std::uint32_t end)
      : start(start_of(column.data, begin)),
        bytes(start_of(column.data, end) - start),
        padded_offsets(column.is_variable ? padded(ranges, (end - begin + 1) * kWord) : 0),
        padded_size(padded_offsets + padded(ranges, bytes)) {}

  __device__ static std::uint64_t padded(const PackedRanges& ranges, std::uint64_t size) {
    return (size + ranges.padding - 1) & ~std::uint64_t{ranges.padding - 1};
  }

  std::uint64_t start;
  std::uint64_t bytes;
  std::uint64_t padded_offsets;
  std::uint64_t padded_size;
};

HMR_KERNEL measure_packed(HMR_ARGUMENT MeasurePacked task) {
  const PackedRanges& ranges = task.ranges;
  for_each_in_grid(ranges.count, [&](std::uint64_t cell) {
    std::uint64_t size = ranges.padding;
    for (unsigned i = 0; i < ranges.column_count; ++i) {
      size += PackedParts(ranges, ranges.columns[i], ranges.begins[cell], ranges.ends[cell])
                  .padded_size;
    }
    task.lengths[cell] = size;
  });
}

// Returns the word that lies `at` bytes into a cell.
__device__ std::uint64_t packed_word(const PackedRanges& ranges, std::uint64_t cell,
                                     std::uint64_t at) {
  const std::uint32_t begin = ranges.begins[cell];
  const std::uint32_t end = ranges.ends[cell];
  if (at < ranges.padding) return at == 0 ? end - begin : 0;
  at -= ranges.padding;
  for (const PackedColumn* column = ranges.columns;; ++column) {
    const PackedParts parts(ranges, *column, begin, end);
    if (at >= parts.padded_size) {
      at -= parts.padded_size;
      continue;
    }
    if (at < parts.padded_offsets) {
      const std::uint64_t row = begin + at / kWord;
      return row <= end ? start_of(column->data, row) - parts.start : 0;
    }
    at -= parts.padded_offsets;
    const std::byte* const from = column->data.values + parts.start + at;
    if (at + kWord <= parts.bytes && parts.start % kWord == 0) {
      return *reinterpret_cast<const std::uint64_t*>(from);
    }
    std::uint64_t word = 0;
    for (unsigned i = 0; i < kWord && at + i < parts.bytes; ++i) {
      word |= static_cast<std::uint64_t>(from[i]) << 8 * i;
    }
    return word;
  }
}

HMR_KERNEL write_packed(HMR_ARGUMENT WritePacked task) {
  const std::uint64_t* const offsets = task.to.offsets;
  for_each_in_grid(task.words, [&](std::uint64_t i) {
    const std::uint64_t cell = partition_point(
        task.ranges.count, [&](std::uint64_t each) { return offsets[each + 1] <= i * kWord; });
    reinterpret_cast<std::uint64_t*>(task.to.values)[i] =
        packed_word(task.ranges, cell, i * kWord - offsets[cell]);
  });
}

HMR_KERNEL choose_sample(HMR_ARGUMENT ChooseSample task) {
  choose_rows(task.choices, [&](std::uint64_t row) {
    return task.sampler.keeps(task.first_position + row) ? kNoDeviceRow : RowChoices::kDropped;
  });
}

}  // namespace

template <>
void launch(Queue queue, const CopyField& kernel) {
  const std::uint64_t alignment =
      reinterpret_cast<std::uintptr_t>(kernel.first) | kernel.record_bytes | kernel.field_bytes;
  auto* const copy = alignment % 8 == 0   ? copy_field<std::uint64_t>
                     : alignment % 4 == 0 ? copy_field<std::uint32_t>
                                          : copy_field<std::byte>;
  launch_over(copy, queue, kernel.rows, kernel);
}

HMR_DEFINE_LAUNCH(CopyListedCells, copy_listed_cells, kernel.lists.count)
HMR_DEFINE_LAUNCH(CopyChosenCells, copy_chosen_cells, threads_for(kernel.choices))
HMR_DEFINE_LAUNCH(MeasureRuns, measure_runs, kernel.runs.lists.count)
HMR_DEFINE_LAUNCH(CopyRuns,
                  kernel.has_whole_words ? copy_runs<std::uint32_t> : copy_runs<std::byte>,
                  kernel.runs.lists.count)
HMR_DEFINE_LAUNCH(MeasurePacked, measure_packed, kernel.ranges.count)
HMR_DEFINE_LAUNCH(WritePacked, write_packed, kernel.words)
HMR_DEFINE_LAUNCH(ChooseSample, choose_sample, threads_for(kernel.choices))

}  // namespace hmr::detail::steps
