// The schema of a Parquet file. The numbers of the fields and of the enumerators are those of the
// format's parquet.thrift.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/nested/columnar.hpp"
#include "formats/parquet/thrift.hpp"

namespace hmr::detail::parquet_file {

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

enum class Annotation : std::uint8_t {
  kNone,
  kText,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kNull,
  kFloat16,
  kOther
};

// A leaf, or a column that a field can be matched to (see for_each_column).
struct Column {
  std::string name;
  std::size_t leaf = 0;    // the first of the file's own columns that it consists of
  bool is_nested = false;  // it is a list or a map, and the rest describes its first leaf
  int max_definition_level = 0;
  int max_repetition_level = 0;
  PhysicalType type = PhysicalType::kBoolean;
  std::uint64_t fixed_bytes = 0;
  Annotation annotation = Annotation::kNone;
  bool is_unsigned = false;
  std::int64_t scale = 0;
  std::int64_t precision = 0;
  TickPeriod period{};         // of a date, a time or a timestamp
  bool is_local_time = false;  // a timestamp that is not adjusted to UTC
  ColumnPath path{};
};

// How the levels of the leaves within a node describe it. An entry of a leaf starts a value of the
// node if its repetition level is at most `repetition` and its definition level at least
// `existing`. That value is null unless the definition level is also at least `defined`.
struct NodeLevels {
  int repetition = 0;
  int existing = 0;
  int defined = 0;
  std::size_t first_leaf = 0;
  std::size_t end_leaf = 0;
};

// HMR's widest decimal has 38 digits. A column with more is read as the text of its numbers.
inline constexpr std::int64_t kMostWideDigits = 38;
inline constexpr std::int64_t kMostDigits = 76;

// It can be moved, but a copy would point into the original.
struct FileSchema {
  // Reads the list of schema elements.
  static FileSchema read(ThriftReader& in);

  ColumnarType root{};
  std::vector<NodeLevels> levels{};  // by the id of a node
  std::vector<Column> leaves{};
  std::vector<Column> columns{};
};

}  // namespace hmr::detail::parquet_file
