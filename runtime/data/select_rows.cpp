#include "data/select_rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include <hmr/runtime/error.hpp>

#include "base/arithmetic.hpp"
#include "data/gather.hpp"

namespace hmr::detail {
namespace {

// Copies the same rows of any column of some batches.
class RowCopier {
 public:
  explicit RowCopier(const Selection& part)
      : batches_(part.batches), rows_(part.rows), directory_(part.directory) {
    const std::span<const RowRef> rows = part.rows;
    const auto is_gap = [](RowRef a, RowRef b) { return a.batch != b.batch || a.row + 1 != b.row; };
    is_slice_ = !rows.empty() && rows.back().row - rows.front().row + 1 == rows.size() &&
                std::ranges::adjacent_find(rows, is_gap) == rows.end();
  }

  [[nodiscard]] bool has(std::size_t column) const {
    return directory_ != nullptr ? !(*directory_)[column].empty()
                                 : all_have_column(batches_, column);
  }

  [[nodiscard]] std::uint64_t bytes_of(std::size_t column, ColumnType type) const {
    if (!type.is_variable()) return rows_.size() * type.row_bytes();
    if (is_slice_) return sliced_bytes(type, sliced(column), rows_.front().row, rows_.size());
    std::uint64_t bytes = 0;
    with_cells(
        column, type, [](Cell ahead) { return ahead.column.offsets + ahead.row; },
        [&](auto cell_at) { bytes = gathered_bytes(type, rows_.size(), cell_at); });
    return bytes;
  }

  void copy(std::size_t column, ColumnType type, std::uint64_t bytes, std::byte* values,
            std::uint64_t* offsets) const {
    if (is_slice_) {
      return copy_slice(type, sliced(column), rows_.front().row, rows_.size(), values, offsets);
    }
    const auto first_byte = [type](Cell ahead) {
      return ahead.column.values +
             (type.is_variable() ? ahead.column.offsets[ahead.row] : ahead.row * type.row_bytes());
    };
    with_cells(column, type, first_byte,
               [&](auto cell_at) { gather(type, rows_.size(), cell_at, bytes, values, offsets); });
  }

 private:
  [[nodiscard]] ColumnView sliced(std::size_t column) const {
    return batches_[rows_.front().batch].view().columns[column];
  }

  // `place_of(cell)` is what `visit` will read of a cell. It is prefetched if the batches are many.
  template <class Place, class Visit>
  void with_cells(std::size_t column, ColumnType type, Place place_of, const Visit& visit) const {
    constexpr std::size_t kManyBatches = 8;
    constexpr std::size_t kAhead = 32;
    const RowRef* const refs = rows_.data();
    const auto sized = [&](const Batch& batch) {
      return SizedColumn::of(batch.view(), column, type);
    };
    if (batches_.size() == 1) {
      return visit([only = sized(batches_.front()), refs](std::size_t i) {
        return Cell{only, refs[i].row};
      });
    }
    std::vector<SizedColumn> own;
    if (directory_ == nullptr) std::ranges::transform(batches_, std::back_inserter(own), sized);
    const auto cell_at =
        [by_batch = directory_ != nullptr ? (*directory_)[column].data() : own.data(),
         refs](std::size_t i) { return Cell{by_batch[refs[i].batch], refs[i].row}; };
    if (batches_.size() < kManyBatches) return visit(cell_at);
    visit([=, last = rows_.size() - 1](std::size_t i) {
      __builtin_prefetch(place_of(cell_at(std::min(i + kAhead, last))));
      return cell_at(i);
    });
  }

  std::span<const Batch> batches_;
  std::span<const RowRef> rows_;
  const ColumnDirectory* directory_;
  bool is_slice_;
};

}  // namespace

bool all_have_column(std::span<const Batch> batches, std::size_t column) {
  return std::ranges::all_of(batches, [&](const Batch& batch) { return batch.has(column); });
}

ColumnDirectory::ColumnDirectory(std::span<const Batch> batches)
    : columns_(batches.front().schema().size) {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (!all_have_column(batches, column)) continue;
    for (const Batch& batch : batches) {
      columns_[column].push_back(
          SizedColumn::of(batch.view(), column, batch.schema().columns[column]));
    }
  }
}

std::vector<RowRef> rows_between(std::size_t begin, std::size_t end) {
  std::vector<RowRef> rows(end - begin);
  for (RowRef& ref : rows) ref.row = static_cast<std::uint32_t>(begin++);
  return rows;
}

Batch side_by_side(Schema schema, std::span<const Selection> parts, const ColumnSet& wanted,
                   const BatchAllocator& allocate) {
  std::vector<RowCopier> copiers;
  std::vector<std::uint64_t> bytes;
  for (const Selection& part : parts) {
    const RowCopier& copier = copiers.emplace_back(part);
    for (std::size_t from = part.first_column; from < part.first_column + part.columns; ++from) {
      const bool is_present = wanted.has(bytes.size()) && copier.has(from);
      bytes.push_back(is_present ? copier.bytes_of(from, schema.columns[bytes.size()])
                                 : BatchLayout::kAbsent);
    }
  }
  Batch made({schema, parts.front().rows.size(), bytes}, allocate);
  std::size_t to = 0;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (std::size_t i = 0; i < parts[part].columns; ++i, ++to) {
      if (!made.has(to)) continue;
      copiers[part].copy(parts[part].first_column + i, schema.columns[to], bytes[to],
                         made.values(to), made.offsets(to));
    }
  }
  return made;
}

Batch select_rows(Schema schema, std::span<const Batch> batches, std::span<const RowRef> rows) {
  const std::size_t left_out = batches.empty() ? 0 : batches.front().schema().size - schema.size;
  return side_by_side(schema, std::array{Selection{batches, rows, left_out, schema.size}});
}

Batch slice_rows(const Batch& batch, std::size_t begin, std::size_t end) {
  if (begin == 0 && end == batch.rows()) return batch;
  return select_rows(batch, rows_between(begin, end));
}

Batch concatenate(Schema schema, std::span<const Batch> batches, const BatchAllocator& allocate) {
  if (batches.size() == 1 && batches.front().tags() == nullptr && !batches.front().is_borrowed()) {
    return batches.front();
  }
  std::size_t rows = 0;
  std::vector<std::uint64_t> bytes(schema.size);
  for (const Batch& batch : batches) {
    rows += batch.rows();
    for (std::size_t i = 0; i < schema.size; ++i) bytes[i] += value_bytes_of(batch, i);
  }
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (!all_have_column(batches, i)) bytes[i] = BatchLayout::kAbsent;
  }
  if (rows >= UINT32_MAX) throw Error("a group or a partition must have fewer than 2^32 records");

  Batch all({schema, rows, bytes}, allocate);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (!all.has(i)) continue;
    const bool is_variable = schema.columns[i].is_variable();
    std::uint64_t* offset = all.offsets(i);
    std::uint64_t end = 0;
    for (const Batch& batch : batches) {
      const std::uint64_t* const own = batch.offsets(i);
      const std::size_t count = is_variable ? batch.rows() : 0;
#pragma omp simd
      for (std::size_t row = 0; row < count; ++row) offset[row] = end + own[row];
      offset += count;
      std::copy_n(batch.values(i), value_bytes_of(batch, i), all.values(i) + end);
      end += value_bytes_of(batch, i);
    }
    if (is_variable) *offset = end;
  }
  return all;
}

Batch blank_row(Schema schema) {
  Batch row(BatchLayout(schema, 1));
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (schema.columns[i].is_variable()) {
      std::fill_n(row.offsets(i), 2, 0);
    } else {
      std::fill_n(row.values(i), schema.columns[i].row_bytes(), std::byte{0});
    }
  }
  return row;
}

Batch packed_cell_of(std::span<const std::uint64_t> words) {
  Batch cell({&kPackedCells, 1}, 1, std::array{words.size_bytes()}, false);
  cell.offsets(0)[0] = 0;
  cell.offsets(0)[1] = words.size_bytes();
  std::memcpy(cell.values(0), words.data(), words.size_bytes());
  return cell;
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
  const Schema schema{batch.schema().columns + first_column, batch.schema().size - first_column};
  const auto cells_of = [&](std::size_t column, std::span<const RowRef> rows) {
    return [from = SizedColumn::of(batch.view(), first_column + column, schema.columns[column]),
            rows](std::size_t i) { return Cell{from, rows[i].row}; };
  };
  const std::size_t padding = packing_of(schema);
  const auto padded = [&](std::uint64_t bytes) { return (bytes + padding - 1) & ~(padding - 1); };
  // Calls `place` with the positions of each column's offsets and values, and returns the end.
  const auto lay_out = [&](std::span<const RowRef> rows, std::uint64_t at, const auto& place) {
    at += padding;
    for (std::size_t i = 0; i < schema.size; ++i) {
      const ColumnType type = schema.columns[i];
      const std::uint64_t values =
          at + (type.is_variable() ? padded((rows.size() + 1) * kWord) : 0);
      const std::uint64_t size = gathered_bytes(type, rows.size(), cells_of(i, rows));
      place(i, at, values, size);
      at = values + padded(size);
    }
    return at;
  };

  std::uint64_t bytes = 0;
  for (const auto rows : lists) bytes = lay_out(rows, bytes, [](auto...) {});
  Batch packed({&kPackedCells, 1}, lists.size(), std::array{bytes}, false);
  std::byte* const out = packed.values(0);
  std::fill_n(out, bytes, std::byte{0});
  const auto words_at = [&](std::uint64_t at) {
    return reinterpret_cast<std::uint64_t*>(out + at);
  };
  std::uint64_t* end = packed.offsets(0);
  *end = 0;
  for (const auto rows : lists) {
    *words_at(*end) = rows.size();
    end[1] = lay_out(
        rows, *end,
        [&](std::size_t i, std::uint64_t offsets, std::uint64_t values, std::uint64_t size) {
          gather(schema.columns[i], rows.size(), cells_of(i, rows), size, out + values,
                 words_at(offsets));
        });
    ++end;
  }
  return packed;
}

}  // namespace hmr::detail
