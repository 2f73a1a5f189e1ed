#include "gpu/operators/gather.hpp"

#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"
#include "gpu/batch_sizes.hpp"

namespace hmr::detail {
namespace {

using ResultColumn = ResultColumns::Column;

constexpr SideRows all_rows_of(std::uint32_t side) { return {side, 0, kNoDeviceRow}; }

void copy_cells(StreamSlot& stream_slot, const ResultRows& rows, std::span<const CellCopy> copies) {
  while (!copies.empty()) {
    CellCopies some{{}, static_cast<std::uint32_t>(std::min(copies.size(), CellCopies::kMost))};
    std::copy_n(copies.begin(), some.count, some.each.begin());
    copies = copies.subspan(some.count);
    if (rows.choices) {
      stream_slot.run(CopyChosenCells{*rows.choices, some});
    } else {
      stream_slot.run(CopyListedCells{rows.lists, some});
    }
  }
}

CellCopy copy_of_row_numbers(std::uint32_t side, std::uint32_t* to) {
  return {CellCopy::kRowNumbers, 4, all_rows_of(side), nullptr, reinterpret_cast<std::byte*>(to)};
}

const DeviceColumn& data_of(const ResultColumn& column) {
  return column.from.batch->columns[column.from.column];
}

// Whether the column's rows differ in length. A missing row is empty.
bool must_measure(const ResultColumn& column, ColumnType type, const ResultRows& rows) {
  return type.is_variable() && (data_of(column).offsets != nullptr || rows.has_gaps);
}

// Whether one thread copies a cell with one load, or else a warp copies 32 together.
bool is_one_load(const ResultColumn& column, ColumnType type, const ResultRows& rows) {
  return !must_measure(column, type, rows) && std::has_single_bit(data_of(column).row_bytes) &&
         data_of(column).row_bytes <= 2 * kWord;
}

}  // namespace

RowChoices allocate_choices(StreamSlot& stream_slot, std::uint64_t rows) {
  if (rows > kMostDeviceRows) throw DoesNotFit();
  return {rows, stream_slot.allocate_array<std::uint32_t>(rows),
          stream_slot.allocate_array<std::uint64_t>(divide_up(rows, RowChoices::kTileRows))};
}

Async<ResultRows> count_chosen(StreamSlot& stream_slot, RowChoices choices) {
  const std::uint64_t tiles = divide_up(choices.rows, RowChoices::kTileRows);
  if (tiles > 1) stream_slot.run(ScanWords{choices.tile_ends, tiles});
  const std::uint64_t count = co_await stream_slot.download_value(choices.tile_ends + tiles - 1);
  co_return ResultRows{{count}, choices};
}

RowLists list_rows(StreamSlot& stream_slot, const ResultRows& rows) {
  if (!rows.choices) return rows.lists;
  RowLists lists{rows.lists.count};
  std::vector<CellCopy> copies;
  for (std::uint32_t side = 0; side < kSides; ++side) {
    auto* const list = stream_slot.allocate_array<std::uint32_t>(lists.count);
    lists.rows.at(side) = list;
    copies.push_back(copy_of_row_numbers(side, list));
  }
  copy_cells(stream_slot, rows, copies);
  return lists;
}

std::uint32_t* make_row_numbers(StreamSlot& stream_slot, std::uint64_t count) {
  if (count > kMostDeviceRows) throw DoesNotFit();
  auto* const numbers = stream_slot.allocate_array<std::uint32_t>(count);
  copy_cells(stream_slot, {{count}}, std::array{copy_of_row_numbers(0, numbers)});
  return numbers;
}

void ResultColumns::copy(const DeviceBatch& batch, std::size_t first, std::size_t count,
                         std::uint32_t side, std::uint32_t first_row) {
  const SideRows rows{side, first_row, static_cast<std::uint32_t>(batch.rows())};
  for (std::size_t column = first; column < first + count; ++column) {
    all_.push_back({Column::kCopy, rows, {&batch, column}});
  }
}

void ResultColumns::flag(std::uint32_t side) {
  all_.push_back({Column::kPresence, all_rows_of(side)});
}

Async<DeviceBatch> gather_columns(StreamSlot& stream_slot, Schema schema,
                                  const ResultColumns& columns, ResultRows rows,
                                  const ColumnSet& wanted) {
  if (rows.lists.count == 0) co_return empty_batch(stream_slot, schema);
  BatchSizes sizes(schema, rows.lists.count);
  std::vector<std::size_t> runs;  // the columns that warps copy
  for (std::size_t i = 0; i < schema.size; ++i) {
    const ResultColumn& column = columns.all()[i];
    const bool is_copy = column.kind == ResultColumn::kCopy;
    if (!wanted.has(i) || (is_copy && !column.from.batch->layout.has(column.from.column))) {
      sizes.leave_out(i);
      continue;
    }
    if (is_copy && !is_one_load(column, schema.columns[i], rows)) {
      runs.push_back(i);
      rows = {list_rows(stream_slot, rows), std::nullopt, rows.has_gaps};
    }
    if (is_copy && must_measure(column, schema.columns[i], rows)) {
      stream_slot.run(
          MeasureRuns{{rows.lists, column.rows, data_of(column)}, sizes.measure(stream_slot, i)});
    } else {
      sizes.set_row_bytes(i, is_copy ? data_of(column).row_bytes : 0);
    }
  }

  const DeviceBatch batch = co_await sizes.allocate(stream_slot);
  std::vector<CellCopy> copies;
  for (std::size_t i = 0; i < schema.size; ++i) {
    const ResultColumn& column = columns.all()[i];
    const DeviceColumn& to = batch.columns[i];
    const std::size_t bytes = batch.layout.values(i).size;
    if (bytes == 0) continue;
    if (column.kind == ResultColumn::kZeros) {
      stream_slot.stream().clear(to.values, bytes);
    } else if (column.kind == ResultColumn::kPresence) {
      copies.push_back({CellCopy::kPresence, 1, column.rows, nullptr, to.values});
    } else if (!std::ranges::binary_search(runs, i)) {
      copies.push_back({CellCopy::kValues, static_cast<std::uint8_t>(to.row_bytes), column.rows,
                        data_of(column).values, to.values});
    } else {
      if (rows.has_gaps && to.offsets == nullptr) stream_slot.stream().clear(to.values, bytes);
      stream_slot.run(CopyRuns{{rows.lists, column.rows, data_of(column)},
                               to,
                               schema.columns[i].element_bytes % 4 == 0});
    }
  }
  copy_cells(stream_slot, rows, copies);
  co_return batch;
}

Async<DeviceBatch> gather_rows(StreamSlot& stream_slot, Schema schema, const DeviceBatch& batch,
                               ResultRows rows, const ColumnSet& wanted) {
  ResultColumns columns;
  columns.copy(batch, batch.columns.size() - schema.size, schema.size);
  co_return co_await gather_columns(stream_slot, schema, columns, rows, wanted);
}

Async<DeviceBatch> gather_rows(StreamSlot& stream_slot, const DeviceBatch& batch, ResultRows rows) {
  const ColumnSet all;
  co_return co_await gather_rows(stream_slot, batch.schema(), batch, rows, all);
}

Async<DeviceBatch> pack_ranges(StreamSlot& stream_slot, const DeviceBatch& batch,
                               PackedRanges ranges) {
  std::vector<PackedColumn> columns;
  columns.reserve(batch.columns.size());
  for (std::size_t i = 0; i < batch.columns.size(); ++i) {
    columns.push_back({batch.columns[i], batch.schema().columns[i].is_variable()});
  }
  ranges.columns = co_await stream_slot.upload_array<PackedColumn>(columns);
  ranges.column_count = columns.size();
  ranges.padding = packing_of(batch.schema());

  BatchSizes sizes({&kPackedCells, 1}, ranges.count);
  stream_slot.run(MeasurePacked{ranges, sizes.measure(stream_slot, 0)});
  const DeviceBatch packed = co_await sizes.allocate(stream_slot);
  stream_slot.run(WritePacked{ranges, packed.columns[0], packed.layout.values(0).size / kWord});
  co_return packed;
}

}  // namespace hmr::detail
