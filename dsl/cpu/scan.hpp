// The loop over each kind of source. `scan` calls `visit(record, position, lane)` for every record
// in order. Lanes go round from 0 to Lanes - 1 in an inner loop that the compiler can vectorize.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <hmr/abi/kernel.hpp>
#include <hmr/core/byte_scan.hpp>
#include <hmr/core/stage.hpp>

namespace hmr::detail {

// The try block costs nothing until something throws, and vanishes if nothing can.
template <std::size_t Lanes, class Read, class Visit>
void scan_indices(Task& task, std::size_t count, const Read& read, const Visit& visit) {
  const auto visit_one = [&](std::size_t index, std::size_t lane) {
    try {
      visit(read(index), index, lane);
    } catch (...) {
      task.failed_at = index;
      throw;
    }
  };
  std::size_t index = 0;
  if constexpr (Lanes > 1) {
    for (; count - index >= Lanes; index += Lanes) {
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < Lanes; ++lane) visit_one(index + lane, lane);
    }
  }
  for (; index < count; ++index) visit_one(index, 0);
}

template <std::size_t Lanes, class Visit>
void scan(RangeSource /*source*/, Task& task, const Visit& visit) {
  const std::int64_t first = task.input.range.first;
  const auto read = [&](std::size_t index) { return first + static_cast<std::int64_t>(index); };
  scan_indices<Lanes>(task, task.input.range.count, read, visit);
}

template <std::size_t Lanes, class T, class Visit>
void scan(BatchSource<T> /*source*/, Task& task, const Visit& visit) {
  // A local copy, which no store in the loop can be suspected of changing.
  std::array<ColumnView, kColumnCount<T>> columns;
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = task.input.batch.columns[i];
  const auto read = [&](std::size_t row) { return read_row<T>(columns.data(), row); };
  scan_indices<Lanes>(task, task.input.batch.rows, read, visit);
}

template <std::size_t Lanes, class Visit>
void scan(LineSource /*source*/, Task& task, const Visit& visit) {
  const TextInput text = task.input.text;
  std::size_t start = 0;
  try {
    for (std::size_t block = 0; block < text.size; block += kTextPadding) {
      std::uint64_t ends =
          match_mask<kTextPadding>(text.data + block, text.size - block, IsByte{text.newline});
      for (; ends != 0; ends &= ends - 1) {
        const std::size_t end = block + lowest_bit(ends);
        const bool crlf = end != start && text.data[end - 1] == '\r';
        visit(Str(text.data + start, end - start - (crlf ? 1 : 0)), start, 0);
        start = end + 1;
      }
    }
  } catch (...) {
    task.failed_at = start;
    throw;
  }
}

}  // namespace hmr::detail
