#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <hmr/abi/batch.hpp>
#include <hmr/runtime/column_set.hpp>

namespace hmr::detail {

std::uint64_t schema_hash(Schema schema);

inline std::span<const ColumnType> columns_of(Schema schema) {
  return {schema.columns, schema.size};
}

// Calls `visit(bytes)`, with a compile-time constant for the common column widths.
template <class Visit>
void with_width(std::size_t bytes, const Visit& visit) {
  switch (bytes) {
    case 8: return visit(std::integral_constant<std::size_t, 8>());
    case 4: return visit(std::integral_constant<std::size_t, 4>());
    case 1: return visit(std::integral_constant<std::size_t, 1>());
    default: return visit(bytes);
  }
}

// Copies `count` cells of `bytes` each, such as one field of an array of structs.
inline void copy_strided(std::byte* to, std::size_t to_stride, const std::byte* from,
                         std::size_t from_stride, std::size_t bytes, std::size_t count) {
  with_width(bytes, [&](auto size) {
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(to + i * to_stride, from + i * from_stride, size);
    }
  });
}

// The layout of a batch's one allocation, on the host or on a GPU: a header, the tags, and each
// column's offsets and values. Each region starts on a cache line.
class BatchLayout {
 public:
  struct Region {
    std::size_t start;
    std::size_t size;
  };

  // In place of a column's size, this says that the batch leaves the column out.
  static constexpr std::uint64_t kAbsent = UINT64_MAX;

  // `variable_bytes` has an entry for every column. That of a fixed column counts only if it is
  // kAbsent. Without any entries, all columns are present and the variable ones are empty.
  BatchLayout(Schema schema, std::size_t rows, std::span<const std::uint64_t> variable_bytes = {},
              bool tagged = false);
  // Returns nothing unless the header and size of `bytes` fit this schema.
  static std::optional<BatchLayout> read(Schema schema, std::string_view bytes) {
    return read_header(schema, bytes, bytes.size());
  }
  // The same for only the start of a batch of `size` bytes.
  static std::optional<BatchLayout> read_header(Schema schema, std::string_view start,
                                                std::size_t size);
  static std::size_t header_bytes(Schema schema);

  // Returns the number of rows that the header of an encoded batch states.
  static std::uint64_t rows_in(std::string_view bytes);

  // Whether the encoded batch at `start` has a column.
  static bool has_column(const std::byte* start, std::size_t column);

  [[nodiscard]] Schema schema() const { return schema_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] bool tagged() const { return tagged_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool has(std::size_t column) const { return !absent_.has(column); }

  [[nodiscard]] std::span<const Region> regions() const { return regions_; }
  [[nodiscard]] Region header() const { return regions_[0]; }
  [[nodiscard]] Region tags() const { return regions_[1]; }
  [[nodiscard]] Region offsets(std::size_t column) const { return regions_[2 + 2 * column]; }
  [[nodiscard]] Region values(std::size_t column) const { return regions_[3 + 2 * column]; }

  [[nodiscard]] std::vector<ColumnView> columns_at(const std::byte* start) const;
  void write_header(std::byte* start) const;

 private:
  Schema schema_;
  std::size_t rows_;
  bool tagged_;
  std::size_t size_ = 0;
  std::vector<Region> regions_;  // a region that the batch lacks has size 0
  ColumnSet absent_ = ColumnSet::none();
};

}  // namespace hmr::detail
