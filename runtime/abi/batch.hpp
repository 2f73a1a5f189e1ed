// A batch of records as generated code reads and writes it: plain data, one entry per column.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hmr::detail {

enum class ElementKind : std::uint8_t { kSigned, kUnsigned, kFloat, kBool, kChar, kOpaque };

// The logical type of a signed integer, which decides how files spell it.
enum class LogicalType : std::uint8_t { kNumber, kDecimal, kDate };

struct ColumnType {
  static constexpr std::uint32_t kVariable = UINT32_MAX;

  ElementKind kind;
  std::uint8_t element_bytes;
  std::uint32_t elements;     // per row, or kVariable
  std::uint32_t guarded = 0;  // for an optional's flag: how many columns hold its value
  LogicalType logical_type = LogicalType::kNumber;
  std::uint8_t scale = 0;  // of a decimal

  [[nodiscard]] constexpr bool is_variable() const { return elements == kVariable; }
  [[nodiscard]] constexpr std::size_t row_bytes() const {
    return std::size_t{element_bytes} * elements;
  }
};

// Points at static storage.
struct Schema {
  const ColumnType* columns = nullptr;
  std::size_t size = 0;
};

// Rows can be packed into one cell of 64-bit words. The cell holds their number, and then for each
// column its offsets, if it is variable, and its values. Every part is padded to a multiple of the
// value returned here.
constexpr std::size_t packing_of(Schema schema) {
  for (std::size_t i = 0; i < schema.size; ++i) {
    const ColumnType type = schema.columns[i];
    if (type.element_bytes > 8 || type.kind == ElementKind::kOpaque) return 16;
  }
  return 8;
}

// Packed rows that are too many for memory lie in a mapped file. Their cell has two words: their
// number with this bit, and the address of a MappedRows.
inline constexpr std::uint64_t kIsMapped = std::uint64_t{1} << 63;

struct MappedRows {
  const std::uint64_t* words;
  // Called for each row read. It drops the pages now and then, so that they do not stay resident.
  void (*note_read)(const MappedRows&);
};

// A cell may also stand for rows that stay in a batch of the same rank. It then has three words:
// their number with this bit, the address of the batch's ColumnViews, and the first of the rows.
inline constexpr std::uint64_t kIsInPlace = std::uint64_t{1} << 62;

// In a variable column, row i is the bytes from offsets[i] up to offsets[i + 1].
struct ColumnView {
  const std::byte* values;
  const std::uint64_t* offsets;
};

// A tag is a word beside each row for the untyped runtime: its key's hash, or its source position.
struct BatchView {
  std::size_t rows;
  const ColumnView* columns;
  const std::uint64_t* tags;  // may be null
};

// Where a key lies in the space that the buckets divide, from bits 1 to 32 of its hash. The hash
// tables use the lowest and the highest bits as flags.
constexpr std::uint32_t hash_position(std::uint64_t hash) {
  return static_cast<std::uint32_t>(hash >> 1) * 0x9e3779b1U;
}

// The bucket of a key, on every device and in every operator. Each bucket is a range of positions.
constexpr std::uint32_t bucket_of(std::uint64_t hash, std::uint32_t buckets) {
  return static_cast<std::uint32_t>(std::uint64_t{hash_position(hash)} * buckets >> 32);
}

// Orders hashes such that every bucket is one range. Different hashes have different words.
constexpr std::uint64_t hash_order_word(std::uint64_t hash) {
  const auto unused_bits = static_cast<std::uint32_t>(hash >> 33 | hash << 31);
  return std::uint64_t{hash_position(hash)} << 32 | unused_bits;
}

struct OutputColumn {
  std::byte* values;
  std::uint64_t* offsets;
  std::size_t capacity;  // bytes, in a variable column
};

// The batch that a kernel is filling. The runtime owns the memory.
struct Output {
  std::size_t rows;
  std::size_t capacity;
  OutputColumn* columns;
  std::uint64_t* tags;  // null if no tags are wanted
  // Hands the rows to the runtime, and leaves the output empty.
  void (*seal)(Output&);
  // Makes a variable column hold at least `bytes`.
  void (*reserve)(Output&, std::size_t column, std::size_t bytes);
};

}  // namespace hmr::detail
