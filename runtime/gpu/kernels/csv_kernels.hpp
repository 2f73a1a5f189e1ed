// The untyped kernel that parses CSV. Every pointer is to device memory.
#pragma once

#include <cstdint>

#include <hmr/abi/device_kernel.hpp>

#include "base/plain_csv.hpp"

namespace hmr::detail {

struct ParsedField {
  std::uint32_t source;
  ColumnType type;
  bool is_optional;
  std::uint64_t* lengths = nullptr;  // receives those of a text, when the rows are measured
  DeviceColumn to{};
  bool* flags = nullptr;
};

// Each thread tokenizes and converts one line. If the record has text, the kernel runs twice: first
// it measures the texts, so that the batch can be allocated.
struct ParseCsv {
  DeviceColumn lines;  // each with its newline
  std::uint64_t rows;
  PlainDialect dialect;
  const ParsedField* fields;
  std::uint32_t field_count;
  bool only_measures;
  std::uint32_t* has_failed;  // set if some row is not plain
};

}  // namespace hmr::detail
