// Appends a record to the batch that a kernel is filling.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <hmr/abi/batch.hpp>
#include <hmr/core/columns.hpp>

namespace hmr::detail {

// The columns of a record that a writer leaves out. An empty list leaves out none.
template <bool... IsSkipped>
struct SkippedColumns {
  static constexpr bool has(std::size_t column) {
    std::size_t each = 0;
    return ((each++ == column && IsSkipped) || ...);
  }
};

template <class Skipped>
class RowWriter {
 public:
  explicit RowWriter(Output& out) : out_(out), row_(out.rows) {}

  template <class Element>
  void fixed(const Element* elements, std::size_t count) {
    if (Skipped::has(column_++)) return;
    auto* place = reinterpret_cast<Element*>(out_.columns[column_ - 1].values) + row_ * count;
    for (std::size_t i = 0; i < count; ++i) place[i] = elements[i];
  }

  void variable(const void* data, std::size_t bytes) {
    if (Skipped::has(column_++)) return;
    const OutputColumn& column = out_.columns[column_ - 1];
    const std::uint64_t start = column.offsets[row_];
    if (start + bytes > column.capacity) [[unlikely]] {
      out_.reserve(out_, column_ - 1, start + bytes);
    }
    if (bytes != 0) std::memcpy(column.values + start, data, bytes);
    column.offsets[row_ + 1] = start + bytes;
  }

 private:
  Output& out_;
  std::size_t row_;
  std::size_t column_ = 0;
};

template <class T, class Skipped = SkippedColumns<>>
inline constexpr bool kHasFixedWidth = [] {
  for (std::size_t column = 0; column < kColumnCount<T>; ++column) {
    if (kColumnTypes<T>[column].is_variable() && !Skipped::has(column)) return false;
  }
  return true;
}();

// Writes a run of rows of a fixed width. It has its own copies of the pointers, which no store can
// alias, so a loop over it can be vectorized.
template <class T, class Skipped = SkippedColumns<>>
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
    std::byte* const* columns;
    std::size_t row;
    std::size_t column = 0;

    template <class Element>
    void fixed(const Element* elements, std::size_t count) {
      if (Skipped::has(column++)) return;
      auto* place = reinterpret_cast<Element*>(columns[column - 1]) + row * count;
      for (std::size_t i = 0; i < count; ++i) place[i] = elements[i];
    }

    // Every variable column is among the skipped ones.
    void variable(const void* /*data*/, std::size_t /*bytes*/) { ++column; }
  };

  Output& out_;
  std::array<std::byte*, kColumnCount<T>> columns_;
  std::size_t first_;
  std::size_t size_;
};

// `parts` are the record, or its fields one by one.
template <class Skipped, class... Parts>
void write_row_without(Output& out, std::uint64_t tag, const Parts&... parts) {
  if (out.rows == out.capacity) [[unlikely]] {
    out.seal(out);
  }
  const std::size_t row = out.rows;
  RowWriter<Skipped> writer(out);
  (write_columns(writer, parts), ...);
  if (out.tags != nullptr) out.tags[row] = tag;
  out.rows = row + 1;
}

template <class... Parts>
void write_row(Output& out, std::uint64_t tag, const Parts&... parts) {
  write_row_without<SkippedColumns<>>(out, tag, parts...);
}

}  // namespace hmr::detail
