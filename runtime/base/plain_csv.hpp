// What a GPU needs to know to parse the plain rows of one CSV file. A row is plain if it is one
// line with the right number of fields, and each value is written in its type's usual way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <hmr/abi/batch.hpp>

namespace hmr::detail {

inline constexpr std::size_t kMaxFieldBytes = std::size_t{16} << 20;

struct PlainDialect {
  char separator;
  char comment;  // a line that starts with this or with # is not plain
  char decimal_mark;
  bool quotes;
  bool trims;
  std::uint32_t columns;
};

struct PlainField {
  std::uint32_t source;  // the file's column
  std::uint32_t column;  // the batch's
  bool is_optional;      // its flag is then the column before
};

struct PlainCsv {
  Schema schema;
  PlainDialect dialect;
  std::vector<PlainField> fields;  // in the order of their sources
  std::size_t scratch_bytes;       // enough for a split, unless it ends in a long row
};

}  // namespace hmr::detail
