#pragma once

#include "formats/parquet/parquet_plugin.hpp"

namespace hmr::detail {

std::unique_ptr<ParquetWriter> start_parquet_file(std::vector<Field> fields,
                                                  ParquetPlugin::Sink sink);

}  // namespace hmr::detail
