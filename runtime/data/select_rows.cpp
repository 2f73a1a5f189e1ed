#include "data/select_rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include <hmr/runtime/error.hpp>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

using Columns = std::span<const ColumnView>;  // the same column of each batch

// With a constant for `width`, the copy is a single move.
void copy_fixed(Columns from, std::span<const RowRef> rows, auto width, std::byte* out) {
  for (const RowRef ref : rows) {
    std::memcpy(out, from[ref.batch].values + std::size_t{ref.row} * width, width);
    out += width;
  }
}

void copy_variable(Columns from, std::span<const RowRef> rows, std::byte* values,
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

void copy_column(ColumnType type, Columns from, std::span<const RowRef> rows, std::byte* values,
                 std::uint64_t* offsets) {
  if (type.is_variable()) return copy_variable(from, rows, values, offsets);
  with_width(type.row_bytes(), [&](auto width) { copy_fixed(from, rows, width, values); });
}

std::uint64_t bytes_in(ColumnType type, Columns from, std::span<const RowRef> rows) {
  if (!type.is_variable()) return rows.size() * type.row_bytes();
  std::uint64_t bytes = 0;
  for (const RowRef ref : rows) {
    const std::uint64_t* range = from[ref.batch].offsets + ref.row;
    bytes += range[1] - range[0];
  }
  return bytes;
}

// Calls `visit(column of the result, that column in each batch, rows)`.
template <class Visit>
void for_each_column(std::span<const Selection> parts, const Visit& visit) {
  std::vector<ColumnView> from;
  std::size_t column = 0;
  for (const Selection& part : parts) {
    from.resize(part.batches.size());
    for (std::size_t i = part.first_column; i < part.first_column + part.columns; ++i) {
      std::ranges::transform(part.batches, from.begin(),
                             [&](const Batch& batch) { return batch.view().columns[i]; });
      visit(column++, from, part.rows);
    }
  }
}

}  // namespace

std::vector<RowRef> rows_between(std::size_t begin, std::size_t end) {
  std::vector<RowRef> rows(end - begin);
  for (RowRef& ref : rows) ref.row = static_cast<std::uint32_t>(begin++);
  return rows;
}

Batch side_by_side(Schema schema, std::span<const Selection> parts) {
  std::vector<std::uint64_t> bytes(schema.size);
  for_each_column(parts, [&](std::size_t i, Columns from, std::span<const RowRef> rows) {
    bytes[i] = bytes_in(schema.columns[i], from, rows);
  });
  Batch made(schema, parts.front().rows.size(), bytes, false);
  for_each_column(parts, [&](std::size_t i, Columns from, std::span<const RowRef> rows) {
    copy_column(schema.columns[i], from, rows, made.values(i), made.offsets(i));
  });
  return made;
}

Batch select_rows(Schema schema, std::span<const Batch> batches, std::span<const RowRef> rows) {
  const std::size_t left_out = batches.empty() ? 0 : batches.front().schema().size - schema.size;
  return side_by_side(schema, std::array{Selection{batches, rows, left_out, schema.size}});
}

Batch slice_rows(const Batch& batch, std::size_t begin, std::size_t end) {
  if (begin == 0 && end == batch.rows()) return batch;
  return select_rows(batch.schema(), {&batch, 1}, rows_between(begin, end));
}

Batch concatenate(Schema schema, std::span<const Batch> batches) {
  if (batches.size() == 1 && batches.front().tags() == nullptr) return batches.front();
  std::size_t rows = 0;
  std::vector<std::uint64_t> bytes(schema.size);
  for (const Batch& batch : batches) {
    rows += batch.rows();
    for (std::size_t i = 0; i < schema.size; ++i) bytes[i] += value_bytes_of(batch, i);
  }
  if (rows >= UINT32_MAX) throw Error("a group or a partition must have fewer than 2^32 records");

  Batch all(schema, rows, bytes, false);
  for (std::size_t i = 0; i < schema.size; ++i) {
    const bool is_variable = schema.columns[i].is_variable();
    std::uint64_t* offset = all.offsets(i);
    std::uint64_t end = 0;
    for (const Batch& batch : batches) {
      for (std::size_t row = 0; is_variable && row < batch.rows(); ++row) {
        *offset++ = end + batch.offsets(i)[row];
      }
      std::copy_n(batch.values(i), value_bytes_of(batch, i), all.values(i) + end);
      end += value_bytes_of(batch, i);
    }
    if (is_variable) *offset = end;
  }
  return all;
}

Batch blank_row(Schema schema) {
  Batch row(schema, 1, std::vector<std::uint64_t>(schema.size), false);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (schema.columns[i].is_variable()) {
      std::fill_n(row.offsets(i), 2, 0);
    } else {
      std::fill_n(row.values(i), schema.columns[i].row_bytes(), std::byte{0});
    }
  }
  return row;
}

RowsByBucket::RowsByBucket(std::span<const std::uint32_t> bucket_of_row, std::size_t buckets)
    : starts_(buckets + 2), rows_(bucket_of_row.size()) {
  // The counts are stored two places ahead, so that placing the rows leaves each bucket's start at
  // the bucket's own index.
  for (const std::uint32_t bucket : bucket_of_row) ++starts_[bucket + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::uint32_t row = 0; row < rows_.size(); ++row) {
    rows_[starts_[bucket_of_row[row] + 1]++] = {0, row};
  }
}

Batch pack_rows(const Batch& batch, std::size_t first_column,
                std::span<const std::span<const RowRef>> lists) {
  static constexpr ColumnType kWords{ElementKind::kUnsigned, kWord, ColumnType::kVariable};
  const Schema schema{batch.schema().columns + first_column, batch.schema().size - first_column};
  const ColumnView* columns = batch.view().columns + first_column;
  const std::size_t padding = packing_of(schema);
  const auto padded = [&](std::uint64_t bytes) { return (bytes + padding - 1) & ~(padding - 1); };
  // Calls `place` with the positions of each column's offsets and values, and returns the end.
  const auto lay_out = [&](std::span<const RowRef> rows, std::uint64_t at, const auto& place) {
    at += padding;
    for (std::size_t i = 0; i < schema.size; ++i) {
      const ColumnType type = schema.columns[i];
      const std::uint64_t values =
          at + (type.is_variable() ? padded((rows.size() + 1) * kWord) : 0);
      place(i, at, values);
      at = values + padded(bytes_in(type, {columns + i, 1}, rows));
    }
    return at;
  };

  std::uint64_t bytes = 0;
  for (const auto rows : lists) bytes = lay_out(rows, bytes, [](auto...) {});
  Batch packed({&kWords, 1}, lists.size(), std::array{bytes}, false);
  std::byte* const out = packed.values(0);
  std::fill_n(out, bytes, std::byte{0});
  const auto words_at = [&](std::uint64_t at) {
    return reinterpret_cast<std::uint64_t*>(out + at);
  };
  std::uint64_t* end = packed.offsets(0);
  *end = 0;
  for (const auto rows : lists) {
    *words_at(*end) = rows.size();
    end[1] = lay_out(rows, *end, [&](std::size_t i, std::uint64_t offsets, std::uint64_t values) {
      copy_column(schema.columns[i], {columns + i, 1}, rows, out + values, words_at(offsets));
    });
    ++end;
  }
  return packed;
}

}  // namespace hmr::detail
