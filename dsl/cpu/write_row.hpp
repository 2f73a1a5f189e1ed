// Appends a record to the batch that a kernel is filling.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <hmr/abi/batch.hpp>
#include <hmr/core/columns.hpp>

namespace hmr::detail {

class RowWriter {
 public:
  explicit RowWriter(Output& out) : out_(out), row_(out.rows) {}

  template <class Element>
  void fixed(const Element* elements, std::size_t count) {
    auto* place = reinterpret_cast<Element*>(out_.columns[column_++].values) + row_ * count;
    for (std::size_t i = 0; i < count; ++i) place[i] = elements[i];
  }

  void variable(const void* data, std::size_t bytes) {
    const OutputColumn& column = out_.columns[column_];
    const std::uint64_t start = column.offsets[row_];
    if (start + bytes > column.capacity) [[unlikely]] {
      out_.reserve(out_, column_, start + bytes);
    }
    if (bytes != 0) std::memcpy(column.values + start, data, bytes);
    column.offsets[row_ + 1] = start + bytes;
    ++column_;
  }

 private:
  Output& out_;
  std::size_t row_;
  std::size_t column_ = 0;
};

template <class T>
inline constexpr bool kHasFixedWidth = [] {
  for (const ColumnType& type : kColumnTypes<T>) {
    if (type.is_variable()) return false;
  }
  return true;
}();

// Writes a run of rows of a fixed width. It has its own copies of the pointers, which no store can
// alias, so a loop over it can be vectorized.
template <class T>
class RunWriter {
 public:
  // Up to `wanted` rows, and at least one.
  RunWriter(Output& out, std::size_t wanted) : out_(out) {
    if (out.rows == out.capacity) out.seal(out);
    first_ = out.rows;
    size_ = wanted < out.capacity - first_ ? wanted : out.capacity - first_;
    for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i] = out.columns[i].values;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  template <class... Parts>
  void write(std::size_t index, const Parts&... parts) const {
    Cursor cursor{columns_.data(), first_ + index};
    (write_columns(cursor, parts), ...);
  }

  template <class TagOf>
  void commit(const TagOf& tag_of) const {
    std::uint64_t* const tags = out_.tags;
    for (std::size_t i = 0; tags != nullptr && i < size_; ++i) tags[first_ + i] = tag_of(i);
    out_.rows = first_ + size_;
  }

 private:
  struct Cursor {
    std::byte* const* column;
    std::size_t row;

    template <class Element>
    void fixed(const Element* elements, std::size_t count) {
      auto* place = reinterpret_cast<Element*>(*column++) + row * count;
      for (std::size_t i = 0; i < count; ++i) place[i] = elements[i];
    }
  };

  Output& out_;
  std::array<std::byte*, kColumnCount<T>> columns_;
  std::size_t first_;
  std::size_t size_;
};

// `parts` are the record, or its fields one by one.
template <class... Parts>
void write_row(Output& out, std::uint64_t tag, const Parts&... parts) {
  if (out.rows == out.capacity) [[unlikely]] {
    out.seal(out);
  }
  const std::size_t row = out.rows;
  RowWriter writer(out);
  (write_columns(writer, parts), ...);
  if (out.tags != nullptr) out.tags[row] = tag;
  out.rows = row + 1;
}

}  // namespace hmr::detail
