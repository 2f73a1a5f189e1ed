#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <hmr/abi/batch.hpp>

#include "base/buffer.hpp"
#include "base/check.hpp"
#include "data/batch_layout.hpp"

namespace hmr::detail {

// Returns the memory for a batch, or an empty buffer to have it allocated on the heap.
using BatchAllocator = std::function<Buffer(std::size_t bytes)>;

// A batch holds rows as aligned columns in one allocation without pointers, so the same bytes serve
// in memory, on disk and on the network. Copies share the bytes. Only the creator writes to a
// batch.
//
// A column that nothing will read may be absent. It takes no space, and reads as zeros or as empty
// runs, so only code that writes a batch needs to know.
class Batch {
 public:
  Batch() = default;
  // Both constructors leave the values uninitialized.
  explicit Batch(const BatchLayout& layout, const BatchAllocator& allocate = {});
  Batch(Schema schema, std::size_t rows, std::span<const std::uint64_t> variable_bytes, bool tagged)
      : Batch(BatchLayout(schema, rows, variable_bytes, tagged)) {}
  // Throws unless `bytes` is a well-formed batch of this schema.
  static Batch decode(Schema schema, Buffer bytes);
  // The same for bytes that have never left this process, whose offsets need not be read.
  static Batch of_own(Schema schema, Buffer bytes);

  // Returns a batch whose column i is this one's column `sources[i]`, if that is `wanted`. It
  // shares the columns and has no bytes of its own, so it can be read, but must be copied to be
  // kept.
  [[nodiscard]] Batch borrow_columns(Schema schema, const int* sources,
                                     const ColumnSet& wanted) const;
  // The same for one fixed column in memory that is not a batch's.
  static Batch borrow_values(Schema schema, std::size_t rows, const std::byte* values);
  [[nodiscard]] bool is_borrowed() const { return !borrowed_.empty(); }

  [[nodiscard]] Schema schema() const { return schema_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] const Buffer& bytes() const {
    check(!is_borrowed(), "a borrowed batch is copied before it is kept");
    return bytes_;
  }
  [[nodiscard]] bool has(std::size_t column) const {
    return is_borrowed() ? borrowed_[column] : BatchLayout::has_column(bytes_.data(), column);
  }

  // The view is valid for as long as this object, even if it is moved.
  [[nodiscard]] BatchView view() const { return {rows_, columns_.data(), tags_}; }

  [[nodiscard]] std::byte* values(std::size_t column) const {
    return const_cast<std::byte*>(columns_[column].values);
  }
  [[nodiscard]] std::uint64_t* offsets(std::size_t column) const {
    return const_cast<std::uint64_t*>(columns_[column].offsets);
  }
  [[nodiscard]] std::uint64_t* tags() const { return tags_; }

 private:
  Batch(Buffer bytes, const BatchLayout& layout);

  Schema schema_;
  std::size_t rows_ = 0;
  Buffer bytes_;
  std::vector<ColumnView> columns_;
  std::uint64_t* tags_ = nullptr;
  std::vector<bool> borrowed_;  // by column, whether it is present; empty unless it is borrowed
};

[[noreturn]] void throw_damaged_batch();

// Returns the size of a column's values, without padding or offsets.
inline std::uint64_t value_bytes_of(const Batch& batch, std::size_t column) {
  const ColumnType type = batch.schema().columns[column];
  return type.is_variable() ? batch.offsets(column)[batch.rows()] : batch.rows() * type.row_bytes();
}

}  // namespace hmr::detail
