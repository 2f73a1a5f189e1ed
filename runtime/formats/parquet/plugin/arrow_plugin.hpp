// What the files of the Parquet plugin share.
#pragma once

#include <arrow/result.h>

#include <memory>
#include <stdexcept>
#include <utility>

#include "formats/parquet/parquet_plugin.hpp"

namespace hmr::detail {

inline void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

std::unique_ptr<ParquetFooter> read_parquet_footer(const ReadableFile& file);
std::string encode_parquet_file(ArrowSchema* schema, ArrowArray* rows);

}  // namespace hmr::detail
