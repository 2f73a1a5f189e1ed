// Collects a reader's records column by column, when their number and sizes are not known ahead.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "data/batch.hpp"
#include "formats/nested/wire_form.hpp"

namespace hmr::detail {

struct ParsedRows {
  Batch batch{};
  std::vector<std::uint64_t> offsets{};  // of each row in the file, for messages
};

class ColumnBuffers {
 public:
  class Column : public WireBuffer {
   public:
    void append(std::string_view bytes) { put(bytes); }
    // Appends a number, which the caller then sets.
    template <class T>
    T& append() {
      return *reinterpret_cast<T*>(extend(sizeof(T)));
    }
    // Both are for a column of texts or lists. The first is the size of the current row so far.
    [[nodiscard]] std::size_t row_bytes() const { return size() - ends_.back(); }
    void end_row() { ends_.push_back(size()); }

   private:
    friend ColumnBuffers;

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
    for (const std::size_t i : variable_columns_) columns_[i].end_row();
  }

  ParsedRows finish() && { return {to_batch(offsets_.size()), std::move(offsets_)}; }

  // For a reader that fills one column after another, and so ends their rows itself.
  [[nodiscard]] Batch to_batch(std::size_t rows) const {
    std::vector<std::uint64_t> bytes(columns_.size());
    std::ranges::transform(columns_, bytes.begin(), &Column::size);
    Batch batch(schema_, rows, bytes, false);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      std::copy_n(columns_[i].bytes().data(), bytes[i], batch.values(i));
    }
    for (const std::size_t i : variable_columns_)
      std::ranges::copy(columns_[i].ends_, batch.offsets(i));
    return batch;
  }

 private:
  Schema schema_;
  std::vector<Column> columns_;
  std::vector<std::size_t> variable_columns_;
  std::vector<std::uint64_t> offsets_;
};

}  // namespace hmr::detail
