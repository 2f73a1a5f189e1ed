#include "data/batch_builder.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/arithmetic.hpp"

namespace hmr::detail {

BatchBuilder::BatchBuilder(std::size_t batch_bytes) : Output{}, batch_bytes_(batch_bytes) {
  seal = [](Output& out) { static_cast<BatchBuilder&>(out).finish(); };
  reserve = [](Output& out, std::size_t column, std::size_t bytes) {
    static_cast<BatchBuilder&>(out).reserve_bytes(column, bytes);
  };
}

Output& BatchBuilder::start(Schema schema, bool tagged, BatchSink sink) {
  schema_ = schema;
  sink_ = std::move(sink);
  expected_ = 0;
  std::size_t row_bytes = kWord;
  for (const ColumnType& type : columns_of(schema)) {
    row_bytes += type.is_variable() ? kWord : type.row_bytes();
  }
  most_rows_ = std::max<std::size_t>(1, batch_bytes_ / row_bytes);

  storage_.resize(std::max(storage_.size(), schema.size));
  columns_.resize(schema.size);
  for (std::size_t i = 0; i < schema.size; ++i) {
    const ColumnType type = schema.columns[i];
    storage_[i].values.grow(type.is_variable() ? batch_bytes_ : most_rows_ * type.row_bytes());
    storage_[i].offsets.grow(type.is_variable() ? (most_rows_ + 1) * kWord : kWord);
    columns_[i].offsets = reinterpret_cast<std::uint64_t*>(storage_[i].offsets.data());
    columns_[i].offsets[0] = 0;
  }
  columns = columns_.data();
  if (tagged) tags_.grow(most_rows_ * kWord);
  tags = tagged ? reinterpret_cast<std::uint64_t*>(tags_.data()) : nullptr;
  clear();
  return *this;
}

void BatchBuilder::expect(std::size_t count, BatchAllocator allocate) {
  if (tags != nullptr || std::ranges::any_of(columns_of(schema_), &ColumnType::is_variable)) return;
  expected_ = count;
  allocate_ = std::move(allocate);
  clear();
}

void BatchBuilder::finish() {
  if (rows == 0) return;
  Batch batch = rows == in_place_.rows() ? std::move(in_place_) : copy_of_rows();
  clear();
  sink_(std::move(batch));
}

Batch BatchBuilder::copy_of_rows() const {
  std::vector<std::uint64_t> variable_bytes(schema_.size);
  for (std::size_t i = 0; i < schema_.size; ++i) {
    if (schema_.columns[i].is_variable()) variable_bytes[i] = columns_[i].offsets[rows];
  }
  Batch batch(schema_, rows, variable_bytes, tags != nullptr);
  for (std::size_t i = 0; i < schema_.size; ++i) {
    const ColumnType type = schema_.columns[i];
    std::copy_n(columns_[i].values,
                type.is_variable() ? variable_bytes[i] : rows * type.row_bytes(), batch.values(i));
    if (type.is_variable()) std::copy_n(columns_[i].offsets, rows + 1, batch.offsets(i));
  }
  if (tags != nullptr) std::copy_n(tags, rows, batch.tags());
  return batch;
}

void BatchBuilder::clear() {
  rows = 0;
  capacity = expected_ != 0 ? std::min(expected_, most_rows_) : most_rows_;
  in_place_ = {};
  if (expected_ != 0) {
    in_place_ = Batch({schema_, capacity, std::vector<std::uint64_t>(schema_.size)}, allocate_);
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
