#pragma once

#include "formats/parquet/parquet_plugin.hpp"

namespace hmr::detail {

std::unique_ptr<ParquetFooter> read_parquet_footer(int descriptor);

}  // namespace hmr::detail
