// Makes a batch from chosen rows of others. Every operator that moves rows on a GPU ends up here.
// The results of these functions may still be in flight when they return.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "gpu/device_batch.hpp"

namespace hmr::detail {

// Which rows make up a result.
struct ResultRows {
  RowLists lists;
  std::optional<RowChoices> choices{};  // if set, `lists` has only the count
  bool has_gaps = false;                // some row may be missing from its batch

  static ResultRows listed(const std::uint32_t* rows, std::uint64_t count) {
    return {{count, {rows, nullptr}}};
  }
};

// Returns room for a kernel's choices among so many rows, which must be at least one.
RowChoices allocate_choices(StreamSlot& stream_slot, std::uint64_t rows);
// Waits for that kernel, and counts the rows that it has kept.
Async<ResultRows> count_chosen(StreamSlot& stream_slot, RowChoices choices);
// Returns the same rows as lists.
RowLists list_rows(StreamSlot& stream_slot, const ResultRows& rows);
// Returns the numbers from 0 up to `count`.
std::uint32_t* make_row_numbers(StreamSlot& stream_slot, std::uint64_t count);

// Where the columns of a result come from, in their order.
class ResultColumns {
 public:
  struct Column {
    enum Kind : std::uint8_t { kCopy, kPresence, kZeros };

    Kind kind;
    SideRows rows{};
    BatchColumn from{};
  };

  // Adds `count` columns of `batch`, whose row 0 is row `first_row` of its side.
  void copy(const DeviceBatch& batch, std::size_t first, std::size_t count, std::uint32_t side = 0,
            std::uint32_t first_row = 0);
  // Adds an optional's flag, which says whether the side has a row.
  void flag(std::uint32_t side);
  void zeros(std::size_t count) { all_.resize(all_.size() + count, {Column::kZeros}); }

  [[nodiscard]] std::span<const Column> all() const { return all_; }

 private:
  std::vector<Column> all_;
};

// A column is absent from the result if it is not wanted, or is absent from its batch.
Async<DeviceBatch> gather_columns(StreamSlot& stream_slot, Schema schema,
                                  const ResultColumns& columns, ResultRows rows,
                                  const ColumnSet& wanted);

// Selects rows of side 0. If `batch` has more columns than `schema`, its leading ones are dropped.
Async<DeviceBatch> gather_rows(StreamSlot& stream_slot, Schema schema, const DeviceBatch& batch,
                               ResultRows rows, const ColumnSet& wanted);
Async<DeviceBatch> gather_rows(StreamSlot& stream_slot, const DeviceBatch& batch, ResultRows rows);

// Returns one variable column, with a cell for each of the ranges of `batch`'s rows.
Async<DeviceBatch> pack_ranges(StreamSlot& stream_slot, const DeviceBatch& batch,
                               PackedRanges ranges);

}  // namespace hmr::detail
