// Copies chosen rows of one column into a new one. Every operator that moves rows ends up here.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "data/batch_layout.hpp"

namespace hmr::detail {

// A column with the size of its values, which matters only if it is variable.
struct SizedColumn : ColumnView {
  std::uint64_t bytes = 0;

  static SizedColumn of(const BatchView& batch, std::size_t column, ColumnType type) {
    const ColumnView view = batch.columns[column];
    return {view, type.is_variable() ? view.offsets[batch.rows] : 0};
  }
};

struct Cell {
  const SizedColumn& column;
  std::size_t row;
};

// Copies a run. A short one is copied as a whole block, which takes neither a call nor a branch on
// its length, if both sides have room for that.
template <std::size_t Block = 32>
void copy_run(std::byte* to, std::size_t room, const std::byte* from, std::size_t available,
              std::size_t bytes) {
  if (bytes <= Block && std::min(room, available) >= Block) [[likely]] {
    std::memcpy(to, from, Block);
  } else if (bytes != 0) {
    std::memcpy(to, from, bytes);
  }
}

// In both functions, `cell_at(i)` returns the Cell that becomes row i.
template <class CellAt>
std::uint64_t gathered_bytes(ColumnType type, std::size_t rows, const CellAt& cell_at) {
  if (!type.is_variable()) return rows * type.row_bytes();
  std::uint64_t bytes = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < rows; ++i) {
    const Cell cell = cell_at(i);
    bytes += cell.column.offsets[cell.row + 1] - cell.column.offsets[cell.row];
  }
  return bytes;
}

// It is not inlined, so that its counters get registers.
template <std::size_t Block, class CellAt>
__attribute__((noinline)) void gather_runs(std::size_t rows, const CellAt cell_at,
                                           std::uint64_t bytes, std::byte* __restrict values,
                                           std::uint64_t* __restrict offsets) {
  std::uint64_t end = offsets[0] = 0;
  for (std::size_t i = 0; i < rows; ++i) {
    const Cell cell = cell_at(i);
    const std::uint64_t start = cell.column.offsets[cell.row];
    const std::uint64_t size = cell.column.offsets[cell.row + 1] - start;
    copy_run<Block>(values + end, bytes - end, cell.column.values + start,
                    cell.column.bytes - start, size);
    offsets[i + 1] = end += size;
  }
}

// `bytes` is what gathered_bytes has returned.
template <class CellAt>
void gather(ColumnType type, std::size_t rows, const CellAt cell_at, std::uint64_t bytes,
            std::byte* __restrict values, std::uint64_t* __restrict offsets) {
  if (!type.is_variable()) {
    // With a constant for `width`, the copy is a single move.
    return with_width(type.row_bytes(), [=](auto width) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < rows; ++i) {
        const Cell cell = cell_at(i);
        std::memcpy(values + i * width, cell.column.values + cell.row * width, width);
      }
    });
  }
  constexpr std::uint64_t kShortMean = 10;
  if (bytes <= kShortMean * rows) return gather_runs<16>(rows, cell_at, bytes, values, offsets);
  gather_runs<32>(rows, cell_at, bytes, values, offsets);
}

// The same two for the consecutive rows from `first` on.
inline std::uint64_t sliced_bytes(ColumnType type, ColumnView from, std::size_t first,
                                  std::size_t rows) {
  return type.is_variable() ? from.offsets[first + rows] - from.offsets[first]
                            : rows * type.row_bytes();
}

inline void copy_slice(ColumnType type, ColumnView from, std::size_t first, std::size_t rows,
                       std::byte* __restrict values, std::uint64_t* __restrict offsets) {
  const std::uint64_t start = type.is_variable() ? from.offsets[first] : first * type.row_bytes();
  const std::uint64_t bytes = sliced_bytes(type, from, first, rows);
  if (bytes != 0) std::memcpy(values, from.values + start, bytes);
  if (!type.is_variable()) return;
#pragma omp simd
  for (std::size_t i = 0; i <= rows; ++i) offsets[i] = from.offsets[first + i] - start;
}

}  // namespace hmr::detail
