#include "data/scatter.hpp"

#include "data/select_rows.hpp"

#include <cstring>
#include <utility>
#include <vector>

namespace hmr::detail {
namespace {

using Choices = std::span<const std::uint32_t>;

constexpr std::size_t kAhead = 64;

// With a constant for `width`, the copy is a single move.
void scatter_fixed(const std::byte* from, Choices bucket_of_row, auto width, std::byte** ends) {
  for (const std::uint32_t bucket : bucket_of_row) {
    std::byte* const end = ends[bucket];
    ends[bucket] = end + width;
    __builtin_prefetch(end + kAhead, 1);  // the hardware prefetcher cannot follow so many streams
    std::memcpy(end, from, width);
    from += width;
  }
}

// Calls `visit(batch, choices)` with each batch's part of `bucket_of_row`.
template <class Visit>
void for_each_batch(std::span<const Batch> batches, Choices bucket_of_row, const Visit& visit) {
  for (const Batch& batch : batches) {
    visit(batch, bucket_of_row.first(batch.rows()));
    bucket_of_row = bucket_of_row.subspan(batch.rows());
  }
}

void scatter_column(std::span<const Batch> batches, std::size_t column, Choices bucket_of_row,
                    std::span<const Batch> parts, std::span<const std::uint64_t> bytes) {
  const ColumnType type = batches.front().schema().columns[column];
  std::vector<std::byte*> values(parts.size());
  std::vector<std::uint64_t*> offsets(parts.size());
  std::vector<std::uint64_t> sizes(parts.size());
  for (std::size_t bucket = 0; bucket < parts.size(); ++bucket) {
    if (parts[bucket].rows() == 0) continue;
    values[bucket] = parts[bucket].values(column);
    sizes[bucket] = bytes[bucket * batches.front().schema().size + column];
    if (type.is_variable()) *(offsets[bucket] = parts[bucket].offsets(column)) = 0;
  }
  for_each_batch(batches, bucket_of_row, [&](const Batch& batch, Choices own) {
    const std::byte* const from = batch.values(column);
    if (!type.is_variable()) {
      return with_width(type.row_bytes(),
                        [&](auto width) { scatter_fixed(from, own, width, values.data()); });
    }
    const std::uint64_t* range = batch.offsets(column);
    const std::uint64_t available = range[batch.rows()];
    for (const std::uint32_t bucket : own) {
      const std::uint64_t end = *offsets[bucket]++;
      __builtin_prefetch(values[bucket] + end + kAhead, 1);
      __builtin_prefetch(offsets[bucket] + kAhead / sizeof(end), 1);
      copy_run(values[bucket] + end, sizes[bucket] - end, from + range[0], available - range[0],
               range[1] - range[0]);
      *offsets[bucket] = end + range[1] - range[0];
      ++range;
    }
  });
}

}  // namespace

void scatter(std::span<const Batch> batches, Choices bucket_of_row, std::size_t buckets,
             const BucketSink& sink) {
  const Schema schema = batches.front().schema();
  std::vector<std::uint32_t> rows(buckets);
  for (const std::uint32_t bucket : bucket_of_row) ++rows[bucket];
  std::vector<std::uint64_t> bytes(buckets * schema.size);
  for (std::size_t column = 0; column < schema.size; ++column) {
    if (!all_have_column(batches, column)) {
      for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
        bytes[bucket * schema.size + column] = BatchLayout::kAbsent;
      }
      continue;
    }
    if (!schema.columns[column].is_variable()) continue;
    for_each_batch(batches, bucket_of_row, [&](const Batch& batch, Choices own) {
      const std::uint64_t* range = batch.offsets(column);
      for (const std::uint32_t bucket : own) {
        bytes[bucket * schema.size + column] += range[1] - range[0];
        ++range;
      }
    });
  }

  std::vector<Batch> parts(buckets);
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    if (rows[bucket] == 0) continue;
    parts[bucket] = Batch(
        {schema, rows[bucket], std::span(bytes).subspan(bucket * schema.size, schema.size)},
        [&](std::size_t size) { return sink.allocate ? sink.allocate(bucket, size) : Buffer(); });
  }
  for (std::size_t column = 0; column < schema.size; ++column) {
    if (all_have_column(batches, column))
      scatter_column(batches, column, bucket_of_row, parts, bytes);
  }
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    if (rows[bucket] != 0) sink.take(bucket, std::exchange(parts[bucket], {}));
  }
}

}  // namespace hmr::detail
