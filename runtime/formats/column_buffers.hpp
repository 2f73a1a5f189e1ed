// Collects a reader's records column by column, when their number and sizes are not known ahead.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "data/batch.hpp"

namespace hmr::detail {

struct ParsedRows {
  Batch batch{};
  std::vector<std::uint64_t> offsets{};  // of each row in the file, for messages
};

class ColumnBuffers {
 public:
  class Column {
   public:
    void append(std::string_view bytes) { std::ranges::copy(bytes, extend(bytes.size())); }
    // Appends a number, which the caller then sets.
    template <class T>
    T& append() {
      return *reinterpret_cast<T*>(extend(sizeof(T)));
    }
    // How many bytes the current row has so far, in a column of texts or lists.
    [[nodiscard]] std::size_t row_bytes() const { return size_ - ends_.back(); }

   private:
    friend ColumnBuffers;

    char* extend(std::size_t count) {
      if (size_ + count > bytes_.size()) bytes_.grow(2 * (size_ + count), size_);
      return bytes_.chars() + std::exchange(size_, size_ + count);
    }

    Buffer bytes_;
    std::size_t size_ = 0;
    std::vector<std::uint64_t> ends_{0};
  };

  explicit ColumnBuffers(Schema schema) : schema_(schema), columns_(schema.size) {
    for (std::size_t i = 0; i < schema.size; ++i) {
      if (schema.columns[i].is_variable()) variable_columns_.push_back(i);
    }
  }

  Column& operator[](std::size_t column) { return columns_[column]; }

  // Ends the row that starts at `offset` in the file.
  void end_row(std::uint64_t offset) {
    offsets_.push_back(offset);
    for (const std::size_t i : variable_columns_) columns_[i].ends_.push_back(columns_[i].size_);
  }

  ParsedRows finish() && {
    std::vector<std::uint64_t> bytes(columns_.size());
    std::ranges::transform(columns_, bytes.begin(), &Column::size_);
    Batch batch(schema_, offsets_.size(), bytes, false);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      std::copy_n(columns_[i].bytes_.data(), bytes[i], batch.values(i));
    }
    for (const std::size_t i : variable_columns_)
      std::ranges::copy(columns_[i].ends_, batch.offsets(i));
    return {std::move(batch), std::move(offsets_)};
  }

 private:
  Schema schema_;
  std::vector<Column> columns_;
  std::vector<std::size_t> variable_columns_;
  std::vector<std::uint64_t> offsets_;
};

}  // namespace hmr::detail
