#include "data/batch_builder.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/gather.hpp"

namespace hmr::detail {

BatchBuilder::BatchBuilder(std::size_t batch_bytes) : Output{}, batch_bytes_(batch_bytes) {
  seal = [](Output& out) { static_cast<BatchBuilder&>(out).finish(); };
  reserve = [](Output& out, std::size_t column, std::size_t bytes) {
    static_cast<BatchBuilder&>(out).reserve_bytes(column, bytes);
  };
}

bool BatchBuilder::is_wanted(std::size_t column) const {
  return projection_.wanted == nullptr || projection_.wanted->has(column);
}

bool BatchBuilder::is_copied(std::size_t column) const {
  return projection_.sources != nullptr && projection_.sources[column] != StageFlow::kComputed;
}

Output& BatchBuilder::start(Schema schema, bool tagged, BatchSink sink,
                            const Projection& projection, BatchAllocator allocate) {
  schema_ = schema;
  is_tagged_ = tagged;
  projection_ = projection;
  sink_ = std::move(sink);
  allocate_ = std::move(allocate);
  expected_ = 0;
  std::size_t row_bytes = kWord;
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (is_copied(i) && !is_wanted(i)) continue;
    row_bytes += schema.columns[i].is_variable() ? kWord : schema.columns[i].row_bytes();
  }
  most_rows_ = std::max<std::size_t>(1, batch_bytes_ / row_bytes);

  storage_.resize(std::max(storage_.size(), schema.size));
  columns_.resize(schema.size);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (is_copied(i)) continue;
    const ColumnType type = schema.columns[i];
    storage_[i].values.grow(type.is_variable() ? batch_bytes_ : most_rows_ * type.row_bytes());
    storage_[i].offsets.grow(type.is_variable() ? (most_rows_ + 1) * kWord : kWord);
    columns_[i].offsets = reinterpret_cast<std::uint64_t*>(storage_[i].offsets.data());
    columns_[i].offsets[0] = 0;
  }
  columns = columns_.data();
  const bool needs_tags = tagged || projection.sources != nullptr;
  if (needs_tags) tags_.grow(most_rows_ * kWord);
  tags = needs_tags ? reinterpret_cast<std::uint64_t*>(tags_.data()) : nullptr;
  clear();
  return *this;
}

void BatchBuilder::expect(std::size_t count) {
  for (std::size_t i = 0; i < schema_.size; ++i) {
    if (tags != nullptr || schema_.columns[i].is_variable() || !is_wanted(i)) return;
  }
  expected_ = count;
  clear();
}

void BatchBuilder::finish() {
  if (rows == 0) return;
  Batch batch = rows == in_place_.rows() ? std::move(in_place_) : copy_of_rows();
  clear();
  sink_(std::move(batch));
}

Batch BatchBuilder::copy_of_rows() const {
  const BatchView& input = projection_.input;
  // The tags ascend, so those of consecutive rows differ by their number.
  const bool is_slice = tags != nullptr && tags[rows - 1] - tags[0] + 1 == rows;
  const auto source_of = [&](std::size_t i) {
    return is_copied(i) ? input.columns[projection_.sources[i]]
                        : ColumnView{columns_[i].values, columns_[i].offsets};
  };
  const auto cells_of = [&](std::size_t i) {
    return [from = SizedColumn::of(input, projection_.sources[i], schema_.columns[i]),
            origins = tags](std::size_t row) { return Cell{from, origins[row]}; };
  };
  const auto first_of = [&](std::size_t i) { return is_copied(i) ? tags[0] : 0; };

  std::vector<std::uint64_t> bytes(schema_.size, BatchLayout::kAbsent);
  for (std::size_t i = 0; i < schema_.size; ++i) {
    if (!is_wanted(i)) continue;
    bytes[i] = is_copied(i) && !is_slice
                   ? gathered_bytes(schema_.columns[i], rows, cells_of(i))
                   : sliced_bytes(schema_.columns[i], source_of(i), first_of(i), rows);
  }
  Batch batch({schema_, rows, bytes, is_tagged_}, allocate_);
  for (std::size_t i = 0; i < schema_.size; ++i) {
    if (!is_wanted(i)) continue;
    if (is_copied(i) && !is_slice) {
      gather(schema_.columns[i], rows, cells_of(i), bytes[i], batch.values(i), batch.offsets(i));
    } else {
      copy_slice(schema_.columns[i], source_of(i), first_of(i), rows, batch.values(i),
                 batch.offsets(i));
    }
  }
  if (is_tagged_) std::copy_n(tags, rows, batch.tags());
  return batch;
}

void BatchBuilder::clear() {
  rows = 0;
  capacity = expected_ != 0 ? std::min(expected_, most_rows_) : most_rows_;
  in_place_ = {};
  if (expected_ != 0) {
    in_place_ = Batch({schema_, capacity}, allocate_);
    expected_ -= capacity;
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].values = in_place_.rows() != 0 ? in_place_.values(i) : storage_[i].values.data();
    columns_[i].capacity = batch_bytes_;
  }
}

// A row is never split. The row that passes the size limit is accepted, and ends the batch.
void BatchBuilder::reserve_bytes(std::size_t column, std::size_t bytes) {
  storage_[column].values.grow(bytes, columns_[column].offsets[rows]);
  columns_[column].values = storage_[column].values.data();
  columns_[column].capacity = bytes;
  capacity = rows + 1;
}

}  // namespace hmr::detail
