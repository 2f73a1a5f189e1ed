// What the footer of a Parquet file says, as far as reading needs it. The numbers of the fields and
// of the enumerators are those of the format's parquet.thrift.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/runtime/formats.hpp>

#include "base/buffer.hpp"
#include "io/file_system.hpp"

namespace hmr::detail::parquet_file {

inline constexpr std::string_view kMagic = "PAR1";

enum class PhysicalType : std::uint8_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kByteArray,
  kFixedByteArray,
};

enum class Annotation : std::uint8_t { kNone, kText, kDecimal, kDate, kTime, kTimestamp, kOther };

// A column that a field can be matched to. The members of a struct are columns of their own, such
// as "from.city", but a list or a map is one.
struct Column {
  std::string name;
  std::size_t leaf = 0;    // the first of the file's own columns that it consists of
  bool is_nested = false;  // it is a list or a map, and the rest describes its first leaf
  int max_definition_level = 0;
  PhysicalType type = PhysicalType::kBoolean;
  std::uint64_t fixed_bytes = 0;
  Annotation annotation = Annotation::kNone;
  bool is_unsigned = false;
  std::int64_t scale = 0;
  std::int64_t precision = 0;
  TickPeriod period{};  // of a date, a time or a timestamp
};

// The pages of one leaf in one row group.
struct Chunk {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::uint64_t decompressed_bytes = 0;
  std::int64_t codec = 0;
  std::optional<std::uint64_t> nulls{};
  // Bounds of the values, in the plain encoding without a length. They are set only if they follow
  // the order of the column's type.
  std::optional<std::string_view> least{};
  std::optional<std::string_view> most{};
};

struct RowGroup {
  std::uint64_t rows = 0;
  std::vector<Chunk> chunks{};  // by leaf
};

struct Footer {
  // Throws a std::runtime_error if the file is not Parquet, or is damaged.
  static Footer read(const ReadableFile& file);

  Buffer bytes;  // which the views point into
  std::vector<Column> columns{};
  std::vector<RowGroup> groups{};
  // Arrow adds this. It can say that a plain integer is a duration.
  std::string_view arrow_schema{};
};

}  // namespace hmr::detail::parquet_file
