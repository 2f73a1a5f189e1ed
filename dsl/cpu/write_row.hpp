// Appends a record to the batch that a kernel is filling.
#pragma once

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
