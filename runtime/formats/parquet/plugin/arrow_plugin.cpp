#include "formats/parquet/plugin/arrow_plugin.hpp"

namespace hmr::detail {

extern "C" const void* hmr_plugin() {
  static constexpr ParquetPlugin kPlugin{read_parquet_footer, encode_parquet_file};
  return &kPlugin;
}

}  // namespace hmr::detail
