// Copies rows between batches, knowing only the widths of their columns. Results have no tags.
// A column that is absent from any of the batches is absent from the result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/batch.hpp"
#include "data/gather.hpp"

namespace hmr::detail {

struct RowRef {
  std::uint32_t batch;
  std::uint32_t row;

  auto operator<=>(const RowRef&) const = default;
};

// Returns the rows from `begin` up to `end` of batch 0.
std::vector<RowRef> rows_between(std::size_t begin, std::size_t end);

// Where each column of some batches lies. Making it reads all their headers, so a caller that
// selects from many batches again and again keeps one.
class ColumnDirectory {
 public:
  explicit ColumnDirectory(std::span<const Batch> batches);

  // By batch. It is empty if the column is absent.
  [[nodiscard]] std::span<const SizedColumn> operator[](std::size_t column) const {
    return columns_[column];
  }

 private:
  std::vector<std::vector<SizedColumn>> columns_;
};

// A range of columns of selected rows.
struct Selection {
  std::span<const Batch> batches;
  std::span<const RowRef> rows;
  std::size_t first_column;
  std::size_t columns;
  const ColumnDirectory* directory = nullptr;  // of these batches, and perhaps of later ones
};

// The parts must have equal numbers of rows, and together have the columns of `schema`.
Batch side_by_side(Schema schema, std::span<const Selection> parts, const ColumnSet& wanted = {},
                   const BatchAllocator& allocate = {});

// If the batches have more columns than `schema`, their leading columns are dropped.
Batch select_rows(Schema schema, std::span<const Batch> batches, std::span<const RowRef> rows);

inline Batch select_rows(const Batch& batch, std::span<const RowRef> rows) {
  return select_rows(batch.schema(), {&batch, 1}, rows);
}
Batch slice_rows(const Batch& batch, std::size_t begin, std::size_t end);
Batch concatenate(Schema schema, std::span<const Batch> batches,
                  const BatchAllocator& allocate = {});

bool all_have_column(std::span<const Batch> batches, std::size_t column);
// Returns one row of zeros and empty sequences.
Batch blank_row(Schema schema);

// Lists rows by bucket. The rows of a bucket keep their order.
class RowsByBucket {
 public:
  RowsByBucket(std::span<const std::uint32_t> bucket_of_row, std::size_t buckets);

  std::span<const RowRef> operator[](std::size_t bucket) const {
    return {rows_.data() + starts_[bucket], rows_.data() + starts_[bucket + 1]};
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<RowRef> rows_;
};

// The type of a column whose cells are groups or chunks of rows.
inline constexpr ColumnType kPackedCells{ElementKind::kUnsigned, sizeof(std::uint64_t),
                                         ColumnType::kVariable};

// Returns a batch with one such cell, which consists of these words.
Batch packed_cell_of(std::span<const std::uint64_t> words);

// Returns a batch with one such column, in which row i holds the rows `lists[i]` of `batch`.
// They are packed as abi/batch.hpp describes, without the columns before `first_column`.
Batch pack_rows(const Batch& batch, std::size_t first_column,
                std::span<const std::span<const RowRef>> lists);

}  // namespace hmr::detail
