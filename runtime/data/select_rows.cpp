#include "data/select_rows.hpp"

#include <cstring>
#include <numeric>
#include <vector>

namespace hmr::detail {
namespace {

using Columns = std::vector<ColumnView>;  // the same column of each batch

// With a constant for `width`, the copy is a single move.
void copy_fixed(const Columns& from, std::span<const RowRef> rows, auto width, std::byte* out) {
  for (const RowRef ref : rows) {
    std::memcpy(out, from[ref.batch].values + std::size_t{ref.row} * width, width);
    out += width;
  }
}

void copy_variable(const Columns& from, std::span<const RowRef> rows, std::byte* values,
                   std::uint64_t* offsets) {
  std::uint64_t end = 0;
  *offsets++ = 0;
  for (const RowRef ref : rows) {
    const std::uint64_t* range = from[ref.batch].offsets + ref.row;
    std::memcpy(values + end, from[ref.batch].values + range[0], range[1] - range[0]);
    end += range[1] - range[0];
    *offsets++ = end;
  }
}

Columns column_in_each(std::span<const Batch> batches, std::size_t column) {
  Columns columns;
  columns.reserve(batches.size());
  for (const Batch& batch : batches) columns.push_back(batch.view().columns[column]);
  return columns;
}

}  // namespace

Batch select_rows(Schema schema, std::span<const Batch> batches, std::span<const RowRef> rows) {
  std::vector<std::uint64_t> variable_bytes(schema.size);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (!schema.columns[i].is_variable()) continue;
    const Columns from = column_in_each(batches, i);
    for (const RowRef ref : rows) {
      const std::uint64_t* range = from[ref.batch].offsets + ref.row;
      variable_bytes[i] += range[1] - range[0];
    }
  }
  Batch selected(schema, rows.size(), variable_bytes, false);
  for (std::size_t i = 0; i < schema.size; ++i) {
    const ColumnType type = schema.columns[i];
    const Columns from = column_in_each(batches, i);
    if (type.is_variable()) {
      copy_variable(from, rows, selected.values(i), selected.offsets(i));
    } else if (type.row_bytes() == 8) {
      copy_fixed(from, rows, std::integral_constant<std::size_t, 8>(), selected.values(i));
    } else if (type.row_bytes() == 4) {
      copy_fixed(from, rows, std::integral_constant<std::size_t, 4>(), selected.values(i));
    } else {
      copy_fixed(from, rows, type.row_bytes(), selected.values(i));
    }
  }
  return selected;
}

Batch concatenate(Schema schema, std::span<const Batch> batches) {
  std::vector<RowRef> rows;
  for (std::uint32_t batch = 0; batch < batches.size(); ++batch) {
    for (std::uint32_t row = 0; row < batches[batch].rows(); ++row) rows.push_back({batch, row});
  }
  return select_rows(schema, batches, rows);
}

void scatter(const Batch& batch, std::span<const std::uint32_t> bucket_of_row, std::size_t buckets,
             const std::function<void(std::size_t, Batch)>& sink) {
  std::vector<std::uint32_t> starts(buckets + 1);
  for (const std::uint32_t bucket : bucket_of_row) ++starts[bucket + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<RowRef> sorted(batch.rows());
  std::vector<std::uint32_t> next = starts;
  for (std::uint32_t row = 0; row < batch.rows(); ++row)
    sorted[next[bucket_of_row[row]]++] = {0, row};

  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    const auto rows =
        std::span(sorted).subspan(starts[bucket], starts[bucket + 1] - starts[bucket]);
    if (!rows.empty()) sink(bucket, select_rows(batch.schema(), {&batch, 1}, rows));
  }
}

}  // namespace hmr::detail
